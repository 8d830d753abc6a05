#pragma once

#include "data/augmentations/kernels/image_view.h"

// torchvision's operations of the same names, in place, on images of 1 or 3 channels.
namespace retort {

// A factor of 1 changes nothing.
void adjust_brightness(ImageView image, double factor);
void adjust_contrast(ImageView image, double factor);
void adjust_saturation(ImageView image, double factor);
void adjust_sharpness(ImageView image, double factor);
// `turn` is a fraction of the colour wheel.
void adjust_hue(ImageView image, double turn);

void posterize(ImageView image, int bits);
// `threshold` is from 0 to 1.
void solarize(ImageView image, double threshold);
void autocontrast(ImageView image);
void equalize(ImageView image);

// Gives every channel the image's brightness.
void turn_grey(ImageView image);

}  // namespace retort
