#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <vector>

#include "core/files.h"

namespace retort::testing {

// Whether this build reads and writes JPEG and PNG files. Tests that need them are skipped otherwise.
bool has_image_libraries();

// Saves uint8 pixels of shape [1 or 3, H, W]: as a PNG if the name ends in .png, and otherwise as a JPEG. Any
// folders that it needs are made.
void write_image(const fs::path& path, const at::Tensor& pixels);

// Writes root/<class>/0.jpg, 1.png, 2.jpg and so on. Each class has its own colour under some noise, which
// depends on its name alone, so a model can learn it. Sides vary from `side` to half as much again.
void write_image_folder(const fs::path& root, const std::vector<std::string>& classes,
                        int64_t images_per_class, int64_t side = 32);

}  // namespace retort::testing
