#pragma once

#include <ATen/ATen.h>

#include <limits>
#include <map>
#include <string_view>

namespace retort {

// The one input that an AOTInductor package was compiled for. Its code would read past any other without a
// word, and only its source says what it is.
class PackageInput {
 public:
  struct Range {
    int64_t least = 1;
    int64_t most = std::numeric_limits<int64_t>::max();

    bool is_fixed() const { return least == most; }
  };

  explicit PackageInput(std::string_view wrapper_source);

  const Range& batch() const { return sizes_.front(); }

  // A copy of at most `batch().most` samples, as the code wants it; the last is repeated if they are too few.
  // Samples of another shape or type are a Mistake.
  at::Tensor fit(const at::Tensor& samples, c10::Device device) const;

 private:
  void check(const at::Tensor& samples) const;

  c10::ScalarType dtype_ = at::kFloat;
  std::vector<Range> sizes_;
  // By axis, where they are fixed.
  std::map<int64_t, int64_t> strides_;
};

}  // namespace retort
