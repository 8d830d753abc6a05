#include "nn/adaptation.h"

namespace retort {

void WidthAdaptation::declare_width(Keys& keys, bool is_implied) {
  keys.optional(width_key_, width_, "the output's width").at_least(1);
  keys.optional("like", like,
                "a value, such as teacher.layer2, whose width the output has unless that is given");
  keys.check(width_ || like || is_implied, width_key_, fmt::format("give '{}' or 'like'", width_key_));
}

int64_t WidthAdaptation::width() const {
  if (!width_) {
    throw like_is_out_of_reach(*this);
  }
  return *width_;
}

Mistake like_is_out_of_reach(const Adaptation& adaptation) {
  return {adaptation.like->where, "`like` sizes a stage's adaptation, and not a layer of a stack",
          fmt::format("give '{}'", adaptation.size_keys().front())};
}

void declare_pair(Keys& keys, std::string_view name, Shape& pair, int64_t minimum, std::string_view help) {
  (pair.empty() ? keys.required(name, pair, help) : keys.optional(name, pair, help))
      .at_least(static_cast<double>(minimum));
  keys.check(pair.size() == 1 || pair.size() == 2, name, "expected one number, or two for height and width");
  if (pair.size() == 1) {
    pair.push_back(pair.front());
  }
}

}  // namespace retort
