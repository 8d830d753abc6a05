#include "nn/adaptation.h"

namespace retort {

void declare_pair(Keys& keys, std::string_view name, Shape& pair, int64_t minimum, std::string_view help) {
  (pair.empty() ? keys.required(name, pair, help) : keys.optional(name, pair, help))
      .at_least(static_cast<double>(minimum));
  keys.check(pair.size() == 1 || pair.size() == 2, name, "expected one number, or two for height and width");
  if (pair.size() == 1) {
    pair.push_back(pair.front());
  }
}

}  // namespace retort
