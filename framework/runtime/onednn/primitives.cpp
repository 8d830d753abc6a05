#include "runtime/onednn/primitives.h"

#include <c10/core/CPUAllocator.h>

namespace retort::onednn {

const dnnl::engine& engine() {
  static const dnnl::engine kEngine(dnnl::engine::kind::cpu, 0);
  return kEngine;
}

dnnl::memory::data_type type_of(c10::ScalarType dtype) {
  using enum dnnl::memory::data_type;
  static const std::map<c10::ScalarType, dnnl::memory::data_type> kTypes{
      {at::kFloat, f32}, {at::kBFloat16, bf16}, {at::kHalf, f16}, {at::kByte, u8}, {at::kChar, s8}};
  return kTypes.at(dtype);
}

Layout image_layout(at::IntArrayRef shape, c10::ScalarType dtype) {
  return {shape.vec(), type_of(dtype), dnnl::memory::format_tag::nhwc};
}

Layout strided_layout(const at::Tensor& tensor) {
  return {tensor.sizes().vec(), type_of(tensor.scalar_type()), tensor.strides().vec()};
}

dnnl::memory view_images(const at::Tensor& images) {
  return {image_layout(images.sizes(), images.scalar_type()), engine(), images.data_ptr()};
}

dnnl::memory view_strided(const at::Tensor& tensor) {
  return {strided_layout(tensor), engine(), tensor.data_ptr()};
}

dnnl::primitive_attr default_attributes() {
  dnnl::primitive_attr attributes;
  // oneDNN's own scratch memory would tie a primitive to the thread that made it.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

Primitive::Primitive(const dnnl::primitive_desc_base& description)
    : primitive_(description.get()), scratch_(description.scratchpad_desc()) {}

void Primitive::run(Arguments arguments) const {
  thread_local dnnl::stream stream(engine());
  const c10::DataPtr scratch = c10::GetCPUAllocator()->allocate(scratch_.get_size());
  if (scratch) {
    arguments[DNNL_ARG_SCRATCHPAD] = {scratch_, engine(), scratch.get()};
  }
  primitive_.execute(stream, arguments);
  stream.wait();
}

Primitive plan_copy(const Layout& from, const Layout& to, const dnnl::primitive_attr& attributes) {
  return Primitive(dnnl::reorder::primitive_desc(engine(), from, engine(), to, attributes));
}

}  // namespace retort::onednn
