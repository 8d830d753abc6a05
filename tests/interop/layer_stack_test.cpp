#include "tests/interop/fixture.h"

namespace retort::testing {
namespace {

class LayerStack : public OwnModels {
 protected:
  LayerStack() {
    configure(R"(models:
  teacher: &stack
    type: sequential
    weights: {path: expected.safetensors, prefix: stack}
    layers:
      - {type: conv2d, out_channels: 4, kernel_size: 3, stride: 2, padding: 1}
      - {type: batch_norm, name: norm}
      - {type: leaky_relu, negative_slope: 0.2}
      - {type: max_pool2d, kernel_size: 2}
      - flatten
      - {type: linear, out_features: 12}
      - hardswish
      - dropout
      - {type: linear, name: fc}
      - relu6
  student: *stack
)");
  }

  static std::string with_layers(const std::string& model, std::string layers) {
    std::ranges::replace(layers, ' ', '\t');
    return fmt::format(" --set models.{0}.layers={1} --set models.{0}.weights=random ", model, layers);
  }
};

TEST_F(LayerStack, LoadsAndMatchesPyTorchsSequential) {
  expect_pythons_loss("--config exp.yaml --model student", "stack");
  expect_pythons_loss("--config exp.yaml --model student --set optimize=false", "stack");
}

TEST_F(LayerStack, IsHookedRedesignedAndExportedAsAnyModel) {
  succeeds(
      "--set stages.distil.models.student.sequential=[0,norm] "
      "--set stages.distil.losses={labels:\tnull,soft:\t{type:\tl1,input:\tstudent,target:\tteacher.2}}");
  EXPECT_THAT(differing(weights(), saved(0), "0"), SizeIs(2));
  EXPECT_THAT(differing(weights(), saved(0), "fc"), IsEmpty());

  succeeds("--overwrite");
  ASSERT_EQ(retort("export --run run --model student --to out").status, 0);
  EXPECT_THAT(read_file("out/config.yaml"), HasSubstr("num_classes: 4"));
  EXPECT_NEAR(evaluate("--run out --dataset val")["loss"], records("validate").back()["loss"], 1e-6);
}

TEST_F(LayerStack, AStoreTellsLayersApartByTheirKeys) {
  const auto log_with = [&](const char* slope) {
    return succeeds("--overwrite --set teacher_store.path=store" +
                    with_layers("teacher", fmt::format("[flatten, {{type: linear, out_features: 64}}, "
                                                       "{{type: leaky_relu, negative_slope: {}}}, linear]",
                                                       slope)));
  };
  log_with("0.1");
  EXPECT_THAT(log_with("0.1"), HasSubstr("epoch 1  store of teacher: 100.0% hits"));
  EXPECT_THAT(log_with("0.2"), HasSubstr("epoch 1  store of teacher: 0.0% hits"));
}

TEST_F(LayerStack, NamesTheLayerThatIsWrong) {
  const std::map<std::string, std::string> causes{
      {"[]", "at least one layer"},
      {"[flaten]", "did you mean 'flatten'"},
      {"[relu, linear]", "try `flatten` first"},
      {"[flatten, linear, linear]", "layer 1 needs 'out_features'"},
      {"[{type: flatten, name: 1}, linear]", "two layers are called '1'"},
      {"[{type: flatten, name: a.b}]", "a.b"},
      {"[{type: conv2d, out_channels: 2, kernel_size: 9}]", "cannot take a value of shape [N, 1, 8, 8]"}};
  for (const auto& [layers, cause] : causes) {
    EXPECT_THAT(refused(with_layers("student", layers)),
                AllOf(HasSubstr(cause), HasSubstr("models.student.layers")));
  }
}

}  // namespace
}  // namespace retort::testing
