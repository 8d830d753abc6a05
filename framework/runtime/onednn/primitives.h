#pragma once

#include <ATen/ATen.h>
#include <oneapi/dnnl/dnnl.hpp>

#include <unordered_map>

// Runs oneDNN's primitives on LibTorch's tensors.
namespace retort::onednn {

using Layout = dnnl::memory::desc;
using Arguments = std::unordered_map<int, dnnl::memory>;

const dnnl::engine& engine();

dnnl::memory::data_type type_of(c10::ScalarType dtype);

// Of channels-last images. Their strides would be ambiguous where an axis has one place.
Layout image_layout(at::IntArrayRef shape, c10::ScalarType dtype);
Layout strided_layout(const at::Tensor& tensor);

// These share the tensor's memory, and do not keep it alive.
dnnl::memory view_images(const at::Tensor& images);
dnnl::memory view_strided(const at::Tensor& tensor);

// What every Primitive must be described with.
dnnl::primitive_attr default_attributes();

class Primitive {
 public:
  explicit Primitive(const dnnl::primitive_desc_base& description);

  void run(Arguments arguments) const;

 private:
  dnnl::primitive primitive_;
  Layout scratch_;
};

// Copies between two layouts or types, in one pass.
Primitive plan_copy(const Layout& from, const Layout& to,
                    const dnnl::primitive_attr& attributes = default_attributes());

}  // namespace retort::onednn
