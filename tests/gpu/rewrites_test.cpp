#include <torch/csrc/autograd/autograd.h>

#include "nn/norm_layers.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"
#include "runtime/device.h"
#include "runtime/program.h"
#include "tests/gpu/fixture.h"

namespace retort::testing {
namespace {

c10::Device gpu() { return choose_device("auto", {}); }

at::Tensor noise(const Shape& shape, uint64_t seed) { return at::randn(shape, RandomKey(seed).generator()); }

double relative_error(const at::Tensor& found, const at::Tensor& expected) {
  return ((found.cpu().to(at::kDouble) - expected).norm() / expected.norm()).item<double>();
}

// relu(layer(input) + residual), or the layer alone.
Graph block(const std::shared_ptr<Layer>& layer, const Shape& shape, bool has_epilogue, bool trains) {
  Graph graph;
  const auto add = [&](const std::string& name, const std::shared_ptr<Layer>& made_by,
                       const std::vector<ValueId>& inputs) {
    graph.outputs = {graph.nodes.size()};
    graph.nodes.push_back({name, made_by, inputs, nullptr, {}, trains, trains});
    graph.nodes.back().info.shape = shape;
  };
  add("input", nullptr, {});
  add("residual", nullptr, {});
  add("layer", layer, {0});
  if (has_epilogue) {
    add("add", std::make_shared<Add>(), {2, 1});
    add("relu", std::make_shared<ReLU>(), {3});
  }
  return graph;
}

struct Case {
  Shape shape;
  c10::ScalarType dtype;
  bool has_epilogue;
  bool trains = true;
};

// The output, the gradients of the inputs and the parameters, and the buffers. The GPU is held against the
// plain path in fp64, on values that the reduced type can hold.
Tensors results_of(const std::shared_ptr<Layer>& layer, const Case& given, const Execution& execution) {
  const c10::ScalarType wide = execution.optimize ? at::kFloat : at::kDouble;
  const auto draw = [&](const Shape& shape, uint64_t seed, double mean = 0) {
    return (noise(shape, seed) + mean).to(given.dtype);
  };
  Tensors sources;
  for (const auto& [name, tensor] : layer->own_parameters()) {
    tensor.set_data(draw(tensor.sizes().vec(), sources.size()).to(wide) / 8);
    sources.push_back(tensor.set_requires_grad(given.trains));
  }
  for (const auto& [name, tensor] : layer->own_buffers()) {
    tensor.set_data(at::ones_like(tensor, tensor.is_floating_point() ? wide : at::kLong));
  }
  execution.place(layer->own_parameters());
  execution.place(layer->own_buffers());
  const auto sent = [&](const at::Tensor& tensor) {
    return execution.prepare(execution.optimize ? tensor : tensor.to(wide));
  };
  const NamedTensors batch{{"input", sent(draw(given.shape, 5, 3)).set_requires_grad(given.trains)},
                           {"residual", sent(draw(given.shape, 6)).set_requires_grad(given.trains)}};
  const Program program(block(layer, given.shape, given.has_epilogue, given.trains), execution);
  const at::Tensor output = program.run(batch).front();
  sources.push_back(batch.at("input"));
  if (given.has_epilogue) {
    sources.push_back(batch.at("residual"));
  }
  Tensors results =
      given.trains ? torch::autograd::grad({output}, sources, {sent(draw(given.shape, 7))}) : Tensors{};
  results.push_back(output.detach());
  for (const auto& [name, tensor] : layer->own_buffers()) {
    results.push_back(tensor.to(wide));
  }
  return results;
}

void expect_right(const std::function<std::shared_ptr<Layer>()>& make_layer, const Case& given) {
  const Tensors expected = results_of(make_layer(), given, {.optimize = false});
  const Tensors found =
      results_of(make_layer(), given, {.device = gpu(), .dtype = given.dtype, .uses_gpu_kernels = true});
  // A value that rounds to the other side of zero changes its gradient wholly.
  const double tolerance =
      (given.dtype == at::kFloat ? 2e-4 : 6e-3) * (given.has_epilogue && given.trains ? 10 : 1);
  for (size_t index = 0; index < expected.size(); ++index) {
    EXPECT_LT(relative_error(found[index], expected[index]), tolerance)
        << index << " of " << at::IntArrayRef(given.shape) << " in " << given.dtype << ", epilogue "
        << given.has_epilogue;
  }
}

TEST_F(Gpu, BatchNormIsRightForEachWidthAndType) {
  for (const Shape& shape : std::vector<Shape>{
           {2, 8, 1, 3}, {64, 16, 32, 32}, {7, 24, 9, 5}, {3, 6, 4, 4}, {33, 96, 14, 14}, {9, 2048, 7, 7}}) {
    for (const c10::ScalarType dtype : {at::kFloat, at::kBFloat16, at::kHalf}) {
      for (const bool has_epilogue : {false, true}) {
        expect_right([&] { return std::make_shared<BatchNorm>(shape[1]); }, {shape, dtype, has_epilogue});
      }
    }
  }
}

TEST_F(Gpu, ConvolutionsAreRightFixedAndTrained) {
  for (const int64_t channels : {3, 16}) {
    const auto make_layer = [&] {
      return std::make_shared<Conv2d>(ConvOptions{
          .in_channels = channels, .out_channels = channels, .kernel_size = {3, 3}, .padding = {1, 1}});
    };
    for (const c10::ScalarType dtype : {at::kFloat, at::kBFloat16, at::kHalf}) {
      for (const bool trains : {false, true}) {
        expect_right(make_layer, {{5, channels, 9, 12}, dtype, /*has_epilogue=*/true, trains});
      }
    }
  }
}

TEST_F(Gpu, ResidualNetworksTrainAsOnTheCpu) {
  configure(R"(deterministic: true
models:
  teacher: {type: resnet14, weights: random}
  student: {type: resnet8}
stages: [{name: distil, epochs: 1, optimizer: {lr: 0.005}}])");
  succeeds("--output cpu --set device=cpu --set optimize=false");
  for (const bool is_tuned : {false, true}) {
    succeeds(fmt::format("--overwrite --set cuda_graph={0} --set cuda_kernels={0}", is_tuned));
    expect_weights_close_to("cpu", 5e-4);
  }
}

}  // namespace
}  // namespace retort::testing
