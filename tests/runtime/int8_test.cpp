#include "nn/module_tree.h"
#include "runtime/int8.h"
#include "runtime/onednn/planned_convolver.h"
#include "tests/runtime/comparing.h"

namespace retort::testing {
namespace {

bool has_onednn() { return static_cast<bool>(onednn::planned_convolver({}, true)); }

class Int8 : public ::testing::Test {
  void SetUp() override {
    if (!has_onednn()) {
      GTEST_SKIP() << "this build has no oneDNN";
    }
  }
};

Graph fixed_graph(const std::string& type, const NamedTensors& batch, const Names& outputs = {"m"}) {
  return TestStage({make_model("m", type, batch)}, batch).graph(outputs);
}

Graph graph_of(Module& module, const NamedTensors& batch) {
  Recorder recorder(batch);
  const ValueId output = module(recorder.input("inputs")).id;
  Graph graph = recorder.graph();
  graph.outputs = {output};
  return graph;
}

Graph quantize(const Graph& graph, const NamedTensors& batch) {
  return quantize_to_int8(graph, std::span(&batch, 1), {});
}

void expect_close_to_plain(const Graph& graph, const NamedTensors& batch, double tolerance) {
  const Tensors expected = Program(graph, {.optimize = false}).run(batch);
  const Graph quantized = quantize(graph, batch);
  for (const Execution& execution : {Execution{}, {.optimize = false}, {.dtype = at::kBFloat16}}) {
    const Tensors actual = Program(quantized, execution).run(batch);
    for (size_t index = 0; index < expected.size(); ++index) {
      ASSERT_EQ(actual[index].sizes(), expected[index].sizes());
      ASSERT_TRUE(actual[index].is_floating_point());
      EXPECT_LT(relative_error(actual[index], expected[index]), tolerance)
          << "output " << index << " on " << execution.describe();
    }
  }
}

TEST_F(Int8, StaysCloseToThePlainPathWithHooksAnywhere) {
  const NamedTensors batch = image_batch({8, 3, 19, 16});
  expect_close_to_plain(fixed_graph("resnet20", batch), batch, 0.05);
  expect_close_to_plain(fixed_graph("resnet8", batch,
                                    {"m", "m.conv1", "m.layer1", "m.layer1.0.bn1", "m.layer2.0.bn2",
                                     "m.layer3.0.relu#1@input", "m.layer3.0.downsample"}),
                        batch, 0.05);
  const std::string convnet = "{type: convnet, channels: [16, 7, 24], hidden: 9}";
  expect_close_to_plain(fixed_graph(convnet, batch), batch, 0.05);
  expect_close_to_plain(fixed_graph(convnet, batch, {"m", "m.features.0.relu", "m.features.1"}), batch, 0.05);
}

TEST_F(Int8, RunsDepthwiseConvolutionsAndLeavesOtherGroups) {
  Sequential module;
  for (const int64_t groups : {24, 1, 3}) {
    module.append<Conv2d>(ConvOptions{
        .in_channels = 24, .out_channels = 24, .kernel_size = {3, 3}, .padding = {1, 1}, .groups = groups});
  }
  initialize_modules(module, RandomKey(1));
  const NamedTensors batch = image_batch({3, 24, 9, 7});
  const Graph graph = graph_of(module, batch);
  EXPECT_EQ(count_layers(quantize(graph, batch)),
            (Counts{{"Quantizer", 1}, {"Int8Convolution", 2}, {"Conv2d", 1}}));
  expect_close_to_plain(graph, batch, 0.03);
}

TEST_F(Int8, QuantizesOnlyTheImages) {
  const NamedTensors batch = image_batch({2, 1, 16, 16});
  EXPECT_EQ(count_layers(quantize(fixed_graph("resnet8", batch, {"m.layer3"}), batch)),
            (Counts{{"Quantizer", 1}, {"Int8Convolution", 9}}));
  EXPECT_EQ(count_layers(quantize(fixed_graph("convnet", batch, {"m.features"}), batch)),
            (Counts{{"Quantizer", 1}, {"Int8Convolution", 2}, {"Int8HalvingPool", 1}, {"MaxPool2d", 1}}));
}

TEST_F(Int8, NeitherSaturatesNorLosesASmallChannel) {
  for (const int64_t size : {1, 3}) {
    for (const float sign : {1.0F, -1.0F}) {
      const auto conv = std::make_shared<Conv2d>(
          ConvOptions{.in_channels = 32, .out_channels = 4, .kernel_size = {size, size}, .bias = false});
      conv->weight.copy_(at::tensor({1.0F, -1.0F, 1e-6F, 0.0F}).view({-1, 1, 1, 1}));
      const NamedTensors batch{{"inputs", at::full({2, 32, 5, 5}, sign)}};
      const at::Tensor output = Program(quantize(graph_of(*conv, batch), batch), {}).run(batch)[0];
      EXPECT_TRUE(output.allclose(conv->compute({batch.at("inputs")}, {}), 1e-5, 0)) << size << " " << sign;
    }
  }
}

TEST_F(Int8, KeepsSamplesApart) {
  const NamedTensors batch = image_batch({32, 3, 12, 12});
  expect_samples_apart(Program(quantize(fixed_graph("resnet8", batch), batch), {}), batch.at("inputs"));
}

TEST_F(Int8, HasBuffersThatFollowOnlyTheWeightsAndTheCalibration) {
  const NamedTensors batch = image_batch();
  const Graph graph = fixed_graph("resnet8", batch, {"m.layer3"});
  const auto buffers = [&](const NamedTensors& calibration) {
    Tensors all;
    for (const Node& node : quantize(graph, calibration).nodes) {
      for (const auto& [name, tensor] : node.layer ? node.layer->own_buffers() : NamedTensors()) {
        EXPECT_EQ(tensor.scalar_type(), name == "weight" ? at::kChar : at::kFloat);
        all.push_back(tensor.flatten().to(at::kFloat));
      }
    }
    return at::cat(all);
  };
  EXPECT_TRUE(buffers(batch).equal(buffers(batch)));
  EXPECT_FALSE(buffers(batch).equal(buffers({{"inputs", batch.at("inputs") * 2}})));
}

TEST(Int8Mistakes, SayWhyItCannotWork) {
  const NamedTensors batch = image_batch();
  const Graph graph = fixed_graph("resnet8", batch);
  EXPECT_THAT(mistake_from([&] { quantize_to_int8(graph, std::span(&batch, 1), {.device = c10::kCUDA}); }),
              HasSubstr("only on a CPU"));
  EXPECT_THAT(mistake_from([&] { quantize_to_int8(graph, {}, {}); }), HasSubstr("at least one batch"));
  EXPECT_THAT(mistake_from([&] { quantize(fixed_graph("mlp", batch), batch); }), HasSubstr("has none"));
  EXPECT_THAT(mistake_from([&] { quantize(graph, {{"inputs", batch.at("inputs") / 0}}); }),
              HasSubstr("not finite"));
  EXPECT_THAT(mistake_from([&] { quantize(graph, batch); }),
              HasSubstr(has_onednn() ? "no mistake" : "needs oneDNN"));
}

}  // namespace
}  // namespace retort::testing
