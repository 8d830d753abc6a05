#include "data/augmentations/augmentations.h"
#include "data/augmentations/warping.h"

namespace retort {
namespace {

class RandomRotation : public Warping {
 public:
  void declare(Keys& keys) override {
    keys.required("degrees", degrees_, "the most, either way; or the least and the most, anticlockwise");
    declare_warping(keys);
    keys.check(degrees_.size() == 1 ? degrees_[0] >= 0 : degrees_.size() == 2 && degrees_[0] <= degrees_[1],
               "degrees", "expected a number of at least 0, or two in rising order");
  }

 private:
  void change(ImageView image, RandomStream& stream) const override {
    rotate(image, draw_between(degrees_.size() == 1 ? -degrees_[0] : degrees_[0], degrees_.back(), stream));
  }

  std::vector<double> degrees_;
};

}  // namespace

void register_random_rotation(Registry& registry) {
  registry.add<RandomRotation>("random_rotation", "turns the image by a random angle");
}

}  // namespace retort
