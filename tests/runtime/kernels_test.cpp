#include <ATen/Parallel.h>

#include "tests/support/test_models.h"

namespace retort::testing {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Adds its input to the result of `body`, or not, and may end with a ReLU.
class Wrapped : public Module {
 public:
  Wrapped(const std::shared_ptr<Module>& body, bool add, bool relu)
      : Module("Wrapped"), add_(add), relu_(relu) {
    adopt("body", body);
    initialize_modules(*this, RandomKey(3));
  }

 private:
  Value forward(const Values& inputs) override {
    Value value = (*children().front().module)(inputs);
    value = add_ ? value + inputs.front() : value;
    return relu_ ? apply<ReLU>({value}) : value;
  }

  bool add_;
  bool relu_;
};

// One rewritten layer, whose input gets a gradient too.
Program program_of(Wrapped& module, const at::Tensor& input, bool training,
                   c10::ScalarType dtype = at::kFloat) {
  Recorder recorder({{"inputs", input.detach()}});
  const ValueId output = module(recorder.input("inputs")).id;
  Graph graph = recorder.graph();
  graph.outputs = {output};
  for (Node& node : graph.nodes) {
    node.training = training;
    node.needs_gradient = training;
  }
  return {graph, {.dtype = dtype}};
}

at::Tensor run(Wrapped& module, const at::Tensor& input, bool training, c10::ScalarType dtype = at::kFloat) {
  return program_of(module, input, training, dtype).run({{"inputs", input}})[0];
}

// The output, and then a gradient for each of `leaves`.
Tensors with_gradients(const at::Tensor& output, const Tensors& leaves) {
  Tensors all = torch::autograd::grad({output}, leaves, {noise(output.sizes().vec(), 9).to(output.dtype())});
  all.insert(all.begin(), output);
  return all;
}

void expect_near(const Tensors& actual, const Tensors& expected, double tolerance) {
  for (size_t index = 0; index < expected.size(); ++index) {
    const at::Tensor scale = expected[index].abs().max().to(at::kDouble);
    EXPECT_TRUE(
        is_close(actual[index].to(at::kDouble) / scale, expected[index].to(at::kDouble) / scale, tolerance))
        << "result " << index;
  }
}

at::Tensor exact(const at::Tensor& tensor) { return tensor.to(at::kDouble); }

std::shared_ptr<Conv2d> conv3x3(int64_t inputs, int64_t outputs) {
  return std::make_shared<Conv2d>(
      ConvOptions{.in_channels = inputs, .out_channels = outputs, .kernel_size = {3, 3}, .padding = {1, 1}});
}

TEST(Convolution, MatchesFloat64OnRandomShapes) {
  RandomStream random(RandomKey(1));
  for (int trial = 0; trial < 30; ++trial) {
    const bool add = trial % 3 == 0;
    const bool relu = trial % 2 == 0;
    const Shape shape{1 + random.below(trial % 5 == 0 ? 40 : 4), 16 * (1 + random.below(5)),
                      2 + random.below(14), 2 + random.below(14)};
    const auto conv = conv3x3(shape[1], add ? shape[1] : 16 * (1 + random.below(8)));
    SCOPED_TRACE(fmt::format("{} to {} channels", shape, conv->options.out_channels));
    Wrapped module(conv, add, relu);
    if (trial % 4 != 0) {
      Execution().place(state_of(module));
    }
    const Tensors leaves{noise(shape).requires_grad_(), conv->weight.requires_grad_(),
                         conv->bias.requires_grad_()};
    const at::Tensor output = run(module, leaves[0], true);
    at::Tensor expected = at::conv2d(exact(leaves[0]), exact(leaves[1]), exact(leaves[2]), 1, 1);
    expected = add ? expected + leaves[0] : expected;
    expect_near({run(module, leaves[0].detach(), false)}, {relu ? expected.relu() : expected}, 1e-5);
    expect_near(with_gradients(output, leaves),
                with_gradients(relu ? expected * (output > 0) : expected, leaves), 1e-5);
  }
}

// Strides, gaps, groups and widths that Winograd's method does not take.
ConvOptions random_convolution(RandomStream& random) {
  const auto pair = [&](int64_t least, int64_t choices) {
    return Shape{least + random.below(choices), least + random.below(choices)};
  };
  const int64_t groups = random.below(3) == 0 ? 2 + random.below(16) : 1;
  const int64_t widest = groups == 1 ? 40 : 1 + 3 * random.below(2);
  return {.in_channels = groups * (1 + random.below(widest)),
          .out_channels = groups * (1 + random.below(widest)),
          .kernel_size = pair(1, 4),
          .stride = pair(1, 3),
          .padding = pair(0, 3),
          .dilation = random.below(3) == 0 ? pair(1, 2) : Shape{1, 1},
          .groups = groups,
          .bias = random.below(2) == 0};
}

TEST(Convolution, MatchesFloat64WithAnyOptionsAsBatchesAndWeightsChange) {
  RandomStream random(RandomKey(4));
  for (int trial = 0; trial < 40; ++trial) {
    const ConvOptions options = random_convolution(random);
    const auto conv = std::make_shared<Conv2d>(options);
    Wrapped module(conv, false, false);
    if (trial % 2 == 0) {
      Execution().place(state_of(module));
    }
    Shape shape{2, options.in_channels, 7 + random.below(9), 7 + random.below(9)};
    const Program trained = program_of(module, noise(shape), true);
    for (const int64_t samples : {3, 1, 3}) {
      SCOPED_TRACE(fmt::format("trial {}, {} samples", trial, samples));
      shape[0] = samples;
      conv->weight.detach().neg_();
      Tensors leaves{noise(shape).requires_grad_(), conv->weight.requires_grad_()};
      if (options.bias) {
        leaves.push_back(conv->bias.requires_grad_());
      }
      const at::Tensor expected = conv->compute_with(exact(leaves[0]), exact(leaves[1]),
                                                     options.bias ? exact(leaves[2]) : at::Tensor());
      expect_near({run(module, leaves[0].detach(), false)}, {expected}, 1e-5);
      expect_near(with_gradients(trained.run({{"inputs", leaves[0]}})[0], leaves),
                  with_gradients(expected, leaves), 1e-5);
    }
  }
}

void expect_like_float64(const ConvOptions& options, const Shape& shape) {
  SCOPED_TRACE(fmt::format("{} to {} channels in {} groups, size {}, stride {}, padding {}", shape,
                           options.out_channels, options.groups, options.kernel_size, options.stride,
                           options.padding));
  const auto conv = std::make_shared<Conv2d>(options);
  Wrapped module(conv, false, false);
  const Tensors leaves{noise(shape).requires_grad_(), conv->weight.requires_grad_(),
                       conv->bias.requires_grad_()};
  const at::Tensor expected = conv->compute_with(exact(leaves[0]), exact(leaves[1]), exact(leaves[2]));
  expect_near({run(module, leaves[0].detach(), false)}, {expected}, 1e-5);
  expect_near(with_gradients(run(module, leaves[0], true), leaves), with_gradients(expected, leaves), 1e-5);
}

ConvOptions square(int64_t inputs, int64_t outputs, PoolWindows windows, int64_t groups = 1) {
  return {inputs, outputs, Shape(2, windows.size), Shape(2, windows.stride), Shape(2, windows.padding),
          {1, 1}, groups};
}

TEST(Convolution, MatchesFloat64ForEachChannelByItself) {
  RandomStream random(RandomKey(5));
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t channels = 8 + random.below(30);
    const int64_t size = 3 + 2 * random.below(2);
    const int64_t padding = trial % 2 == 0 ? size / 2 : random.below(size);
    const auto side = [&] { return std::max<int64_t>(size - 2 * padding, 1) + random.below(18); };
    expect_like_float64(square(channels, channels, {size, 1 + random.below(3), padding}, channels),
                        {1 + random.below(4), channels, side(), side()});
  }
}

TEST(Convolution, MatchesFloat64OnPatchesOfAnySize) {
  RandomStream random(RandomKey(6));
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t channels = 1 + random.below(trial % 2 == 0 ? 4 : 60);
    const int64_t size = 1 + random.below(7);
    expect_like_float64(
        square(channels, 1 + random.below(50), {size, 1 + random.below(3), random.below(size + 1)}),
        {1 + random.below(4), channels, size + random.below(12), size + random.below(12)});
  }
  expect_like_float64(square(3, 24, {7, 2, 3}), {3, 3, 130, 110});  // In several parts.
  expect_like_float64(square(3, 20, {32, 32, 0}), {2, 3, 64, 32});
  expect_like_float64(square(6721, 5, {1, 1, 0}), {2, 6721, 2, 1});
}

constexpr std::array kActivations{Activation::kRelu, Activation::kRelu6,   Activation::kHardswish,
                                  Activation::kSilu, Activation::kSigmoid, Activation::kGelu};

TEST(Convolution, EndsWithAnyActivationAndKeepsANan) {
  for (const Activation activation : kActivations) {
    for (const ConvOptions& options : {square(3, 8, {3, 2, 1}), square(16, 16, {3, 1, 1}),
                                       square(24, 8, {1, 1, 0}), square(24, 24, {5, 1, 2}, 24)}) {
      SCOPED_TRACE(
          fmt::format("activation {}, {} channels", std::to_underlying(activation), options.in_channels));
      const auto block = std::make_shared<Sequential>();
      const auto& conv = block->append<Conv2d>(options);
      block->append<Activate>(activation);
      Wrapped module(block, false, false);
      const at::Tensor input = noise({2, options.in_channels, 8, 8}) * 8;
      expect_near({run(module, input, false)}, {activate(conv.compute({input}, {}), activation)}, 1e-5);
      EXPECT_TRUE(run(module, input.fill_(kNan), false).isnan().all().item<bool>());
    }
  }
}

TEST(Convolution, KeepsSamplesApartAndNansVisible) {
  Wrapped module(conv3x3(32, 32), true, true);
  const at::Tensor input = noise({9, 32, 7, 11});
  input[3][5][6][10] = kNan;
  const Program program = program_of(module, input, false);
  const at::Tensor together = program.run({{"inputs", input}})[0];
  EXPECT_TRUE(together[3].select(1, 6).select(1, 10).isnan().all().item<bool>());
  for (const int64_t sample : {0, 2, 4, 8}) {
    EXPECT_TRUE(program.run({{"inputs", input.narrow(0, sample, 1)}})[0][0].equal(together[sample]))
        << sample;
  }
}

TEST(Convolution, RoundsOperandsAndResultAsHardwareDoes) {
  for (const c10::ScalarType dtype : {at::kBFloat16, at::kHalf}) {
    for (const int64_t channels : {5, 16}) {
      const auto conv = conv3x3(channels, channels);
      Wrapped module(conv, false, false);
      const at::Tensor input = noise({2, channels, 8, 8});
      const auto rounded = [&](const at::Tensor& tensor) { return exact(tensor.to(dtype)); };
      const at::Tensor expected =
          at::conv2d(rounded(input), rounded(conv->weight), rounded(conv->bias), 1, 1).to(dtype);
      for (const bool training : {false, true}) {
        const at::Tensor output = run(module, input, training, dtype);
        EXPECT_EQ(output.scalar_type(), dtype);
        EXPECT_LT((output != expected).sum().item<double>() / output.numel(), 0.02)
            << dtype << channels << training;
      }
    }
  }
}

TEST(BatchNorm, MatchesFloat64EvenFarFromZero) {
  RandomStream random(RandomKey(2));
  for (int trial = 0; trial < 16; ++trial) {
    const bool add = trial % 2 == 0;
    const bool relu = trial % 4 < 2;
    const Shape shape{2 + random.below(9), 1 + random.below(trial < 12 ? 40 : 400), 2 + random.below(20),
                      2 + random.below(20)};
    SCOPED_TRACE(fmt::format("{}", shape));
    const auto norm = std::make_shared<BatchNorm>(shape[1]);
    Wrapped module(norm, add, relu);
    const Tensors leaves{(noise(shape) + (trial % 3 == 1 ? 100 : 0)).requires_grad_(),
                         norm->weight.copy_(noise({shape[1]}, 1)).requires_grad_(),
                         norm->bias.copy_(noise({shape[1]}, 2)).requires_grad_()};
    const at::Tensor mean = exact(norm->running_mean);
    const at::Tensor variance = exact(norm->running_var);
    const at::Tensor output = run(module, leaves[0], true);
    at::Tensor expected = at::batch_norm(exact(leaves[0]), exact(leaves[1]), exact(leaves[2]), mean, variance,
                                         true, 0.1, 1e-5, false);
    expected = add ? expected + leaves[0] : expected;
    expect_near(with_gradients(output, leaves),
                with_gradients(relu ? expected * (output > 0) : expected, leaves), 2e-5);
    expect_near({norm->running_mean, norm->running_var}, {mean, variance}, 1e-5);
    EXPECT_EQ(norm->num_batches_tracked.item<int64_t>(), 1);
  }
}

TEST(BatchNorm, EndsWithAnyActivation) {
  for (const Activation activation : kActivations) {
    SCOPED_TRACE(static_cast<int>(activation));
    const auto block = std::make_shared<Sequential>();
    const auto& norm = block->append<BatchNorm>(21);
    block->append<Activate>(activation);
    Wrapped module(block, false, false);
    // The widest channels reach far beyond where a sigmoid saturates.
    const Tensors leaves{noise({5, 21, 6, 7}).requires_grad_(),
                         norm.weight.copy_(at::logspace(-1, 2, 21)).requires_grad_(),
                         norm.bias.copy_(noise({21}, 2)).requires_grad_()};
    const at::Tensor expected = activate(
        at::batch_norm(exact(leaves[0]), exact(leaves[1]), exact(leaves[2]), {}, {}, true, 0.1, 1e-5, false),
        activation);
    const at::Tensor output = run(module, leaves[0], true);
    EXPECT_TRUE(exact(output).allclose(expected, 1e-5, 1e-5));
    expect_near(with_gradients(output, leaves), with_gradients(expected, leaves), 2e-5);
    EXPECT_TRUE(run(module, at::full({2, 21, 2, 2}, kNan), true).isnan().all().item<bool>());
  }
}

TEST(BatchNorm, RefusesToTrainOnOneValue) {
  Wrapped module(std::make_shared<BatchNorm>(3), false, true);
  EXPECT_THAT(mistake_from([&] { run(module, noise({1, 3, 1, 1}), true); }), HasSubstr("drop_last"));
}

TEST(MaxPool, MatchesLibTorchWithTiesNansAndOddSizes) {
  Wrapped module(std::make_shared<MaxPool2d>(Shape{2}, Shape{}, Shape{0}), false, false);
  for (const Shape& shape : {Shape{3, 8, 6, 4}, Shape{2, 24, 7, 5}, Shape{1, 16, 2, 3}, Shape{2, 5, 4, 4}}) {
    const at::Tensor input = noise(shape).round().masked_fill(noise(shape, 1) > 1.5, kNan).requires_grad_();
    const Tensors actual = with_gradients(run(module, input, true), {input});
    const Tensors expected = with_gradients(at::max_pool2d(input, 2), {input});
    EXPECT_TRUE(actual[0].nan_to_num(99).equal(expected[0].nan_to_num(99)));
    EXPECT_TRUE(actual[1].equal(expected[1]));
  }
}

TEST(MaxPool, MatchesLibTorchWhereWindowsOverlap) {
  Wrapped module(std::make_shared<MaxPool2d>(Shape{3}, Shape{2}, Shape{1}), false, false);
  for (const Shape& shape : {Shape{3, 8, 6, 4}, Shape{2, 24, 7, 5}, Shape{1, 16, 1, 2}}) {
    const at::Tensor input = noise(shape).round().masked_fill(noise(shape, 1) > 1.5, kNan).requires_grad_();
    const Tensors actual = with_gradients(run(module, input, true), {input});
    const Tensors expected = with_gradients(at::max_pool2d(input, 3, 2, 1), {input});
    EXPECT_TRUE(actual[0].nan_to_num(99).equal(expected[0].nan_to_num(99)));
    EXPECT_TRUE(is_close(actual[1], expected[1]));
  }
}

TEST(Kernels, GiveTheSameBitsOnAnyNumberOfThreads) {
  const auto block = std::make_shared<Sequential>();
  block->adopt("conv", conv3x3(32, 32));
  const at::Tensor depthwise = block->add<Conv2d>("depthwise", square(32, 32, {5, 1, 2}, 32)).weight;
  const at::Tensor pointwise = block->add<Conv2d>("pointwise", square(32, 32, {1, 1, 0})).weight;
  const at::Tensor scale = block->add<BatchNorm>("bn", 32).weight;
  Wrapped module(block, true, true);
  const Tensors leaves{noise({45, 32, 12, 12}).requires_grad_(),
                       state_of(*block).at("conv.weight").requires_grad_(), scale.requires_grad_(),
                       depthwise.requires_grad_(), pointwise.requires_grad_()};
  const int usual = at::get_num_threads();
  std::vector<Tensors> results;
  for (const int threads : {1, 3}) {
    at::set_num_threads(threads);
    results.push_back(with_gradients(run(module, leaves[0], true), leaves));
  }
  at::set_num_threads(usual);
  expect_near(results[0], results[1], 0);
}

TEST(Kernels, RefuseGradientsOfGradients) {
  Wrapped module(std::make_shared<BatchNorm>(8), false, false);
  const at::Tensor input = noise({2, 8, 4, 4}).requires_grad_();
  EXPECT_THROW(
      torch::autograd::grad({run(module, input, true).sum()}, {input}, {}, true, /*create_graph=*/true),
      c10::Error);
}

}  // namespace
}  // namespace retort::testing
