#include <ATen/ATen.h>

#include <limits>

#include "optim/ema.h"
#include "tests/optim/toy.h"

namespace retort::testing {
namespace {

TEST(Ema, AveragesWeightsAndBuffersAndCopiesIntegers) {
  const at::Tensor weight = at::zeros({2}).requires_grad_();
  const NamedTensors live{
      {"weight", weight}, {"tied", weight}, {"mean", at::ones({2})}, {"batches", at::zeros({}, at::kLong)}};
  Ema ema(live, 0.75, false);
  weight.detach().fill_(4);
  live.at("mean").fill_(9);
  live.at("batches").fill_(7);
  ema.update();
  ema.update();
  EXPECT_TRUE(is_close(ema.averages().at("weight"), at::full({2}, 1.75)));
  EXPECT_TRUE(is_close(ema.averages().at("mean"), at::full({2}, 4.5)));
  EXPECT_TRUE(ema.averages().at("batches").equal(live.at("batches")));
  EXPECT_TRUE(ema.averages().at("tied").is_same(ema.averages().at("weight")));
  EXPECT_FALSE(ema.averages().at("weight").requires_grad());
}

TEST(Ema, KeepsTheBitsOfWhatDoesNotChange) {
  const NamedTensors live{{"frozen", wave({101}, 1)},
                          {"pruned", at::tensor({-0.0F, 0.3F})},
                          {"mask", at::tensor({0.0F, -std::numeric_limits<float>::infinity()})}};
  Ema ema(live, 0.999, true);
  for (int update = 0; update < 30; ++update) {
    ema.update();
  }
  for (const auto& [name, tensor] : live) {
    EXPECT_TRUE(ema.averages().at(name).view(at::kInt).equal(tensor.view(at::kInt))) << name;
  }
}

TEST(Ema, WarmsUpAndResumesWhereItWas) {
  const NamedTensors live{{"weight", at::zeros({1})}};
  Ema ema(live, 0.2, true);
  live.at("weight").fill_(1);
  ema.update();
  EXPECT_NEAR(ema.averages().at("weight").item<double>(), 0.9, 1e-6);

  Ema resumed(live, 0.2, true);
  resumed.restore(ema.state());
  for (Ema* average : {&ema, &resumed}) {
    average->update();
    average->update();
  }
  EXPECT_NEAR(resumed.averages().at("weight").item<double>(), 1 - 0.1 * (2.0 / 11) * 0.2, 1e-6);
  EXPECT_TRUE(is_identical(resumed.state(), ema.state()));
  EXPECT_THAT(mistake_from([&] { Ema({{"weight", at::zeros({2})}}, 0.2, true).restore(ema.state()); }),
              HasSubstr("has shape [1], not [2]"));
}

TEST(Ema, FollowsAChangeOfMemoryFormat) {
  const Toy toy;
  Ema ema(toy.parameters, 0.5, false);
  toy.use_channels_last();
  toy.parameters.at("conv.weight").detach().mul_(3);
  ema.update();
  EXPECT_TRUE(is_close(ema.averages().at("conv.weight"), 2 * wave({3, 3, 2, 2}, 0)));
}

}  // namespace
}  // namespace retort::testing
