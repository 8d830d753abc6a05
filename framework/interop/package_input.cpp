#include "interop/package_input.h"

#include <regex>

#include "core/error.h"
#include "core/text.h"

namespace retort {
namespace {

c10::ScalarType dtype_named(const std::string& name) {
  for (const c10::ScalarType dtype :
       {at::kFloat, at::kHalf, at::kBFloat16, at::kDouble, at::kLong, at::kInt, at::kByte}) {
    if (c10::getDtypeNames(dtype).first == name) {
      return dtype;
    }
  }
  throw Mistake(fmt::format("the package takes {} inputs, which are not supported", name));
}

std::string range_text(const PackageInput::Range& range) {
  if (range.is_fixed()) {
    return std::to_string(range.least);
  }
  return range.most == PackageInput::Range().most ? fmt::format("{} or more", range.least)
                                                  : fmt::format("{} to {}", range.least, range.most);
}

}  // namespace

// The source has a function of optional checks for each input, with lines like `if (8 != arg0_size[2]) {`.
PackageInput::PackageInput(std::string_view wrapper_source) {
  if (wrapper_source.contains("void check_input_1(")) {
    throw Mistake("the package takes several inputs, and a model gets only one");
  }
  const size_t start = std::min(wrapper_source.find("void check_input_0("), wrapper_source.size());
  const std::regex type(R"(_expected_dtype = aoti_torch_dtype_(\w+)\()");
  const std::regex fixed(R"(if \((\d+) != \w+_(size|stride)\[(\d)\]\))");
  const std::regex bounded(R"(if \(\w+_size\[(\d)\] ([<>]) (\d+)\))");
  const auto axis = [&](const std::string& index) -> Range& {
    sizes_.resize(std::max(sizes_.size(), std::stoul(index) + 1));
    return sizes_[std::stoul(index)];
  };
  for (const std::string& line :
       split(wrapper_source.substr(start, wrapper_source.find("\n}", start) - start), '\n')) {
    if (std::smatch found; std::regex_search(line, found, type)) {
      dtype_ = dtype_named(found[1]);
    } else if (std::regex_search(line, found, bounded)) {
      (found[2] == "<" ? axis(found[1]).least : axis(found[1]).most) = std::stoll(found[3]);
    } else if (std::regex_search(line, found, fixed)) {
      Range& range = axis(found[3]);
      if (const int64_t number = std::stoll(found[1]); found[2] == "size") {
        range = {number, number};
      } else {
        strides_[std::stoll(found[3])] = number;
      }
    }
  }
  if (sizes_.empty()) {
    throw Mistake("the package does not say what input it takes",
                  "compile it with the version of PyTorch that `retort --version` names");
  }
}

void PackageInput::check(const at::Tensor& samples) const {
  bool fits =
      samples.dim() == std::ssize(sizes_) &&
      (samples.scalar_type() == dtype_ || (samples.is_floating_point() && at::isFloatingType(dtype_)));
  for (size_t axis = 1; fits && axis < sizes_.size(); ++axis) {
    fits = sizes_[axis].least <= samples.size(axis) && samples.size(axis) <= sizes_[axis].most;
  }
  if (!fits) {
    throw Mistake(
        fmt::format("the package was compiled for {} samples of shape [{}], and gets {} ones of shape {}",
                    c10::getDtypeNames(dtype_).first,
                    fmt::join(sizes_ | std::views::drop(1) | std::views::transform(range_text), ", "),
                    c10::getDtypeNames(samples.scalar_type()).first, samples.sizes().slice(1).vec()));
  }
}

at::Tensor PackageInput::fit(const at::Tensor& samples, c10::Device device) const {
  check(samples);
  std::vector<int64_t> shape = samples.sizes().vec();
  shape.front() = std::max(shape.front(), batch().least);
  const bool is_channels_last = shape.size() == 4 && strides_.contains(1) && strides_.at(1) == 1;
  at::Tensor fitted =
      at::empty(shape, at::device(device).dtype(dtype_),
                is_channels_last ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  for (const auto& [axis, stride] : strides_) {
    if (fitted.size(axis) > 1 && fitted.stride(axis) != stride) {
      throw Mistake("the package was compiled for an input with unusual strides",
                    "export it with a contiguous example");
    }
  }
  fitted.slice(0, 0, samples.size(0)).copy_(samples);
  fitted.slice(0, samples.size(0)).copy_(samples.slice(0, -1));
  return fitted;
}

}  // namespace retort
