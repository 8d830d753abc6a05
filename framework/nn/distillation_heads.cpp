#include "nn/adaptation.h"
#include "nn/reshaping.h"
#include "nn/same_size_convolution.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

// Kim, Park and Kwak (2018): either half of factor transfer's paraphraser, or its translator.
class FactorCoder : public WidthAdaptation {
  void declare_own(Keys& keys) override {
    keys.optional("rate", rate_, "the output's width as a share of the input's").above(0).at_most(16);
    declare_width(keys, /*is_implied=*/rate_.has_value());
    keys.check(!rate_ || !(like || keys.given("out_channels")), "rate",
               "give only one of 'rate', 'out_channels' and 'like'");
  }

  std::shared_ptr<Module> build(Value value) const override {
    constexpr double kSlope = 0.1;
    const int64_t in = value.info().channels();
    const int64_t out = rate_ ? std::max<int64_t>(1, in * *rate_) : width();
    auto coder = std::make_shared<Sequential>("FactorCoder");
    coder->adopt("grid", to_feature_map(value));
    auto& layers = coder->add<Sequential>("layers");
    for (const auto& [from, to] : {std::pair{in, in}, {in, out}, {out, out}}) {
      layers.append<Conv2d>(same_size(from, to, 3, /*bias=*/false));
      layers.append<BatchNorm>(to);
      layers.append<Function>("LeakyReLU", [](const Tensors& x) { return at::leaky_relu(x[0], kSlope); });
    }
    return coder;
  }

  std::optional<double> rate_;
};

class ProjectionHead : public Adaptation {
  std::shared_ptr<Module> build(Value value) const override {
    const int64_t width = value.info().channels();
    auto head = std::make_shared<Sequential>("ProjectionHead");
    head->adopt("pool", mean_pooling());
    head->add<Linear>("hidden", width, width);
    head->add<ReLU>("relu");
    head->add<Linear>("out", width, width);
    return head;
  }
};

}  // namespace

void register_distillation_heads(Registry& registry) {
  registry.add<FactorCoder>("factor_coder",
                            "Factor transfer's three convolutions, with BatchNorm and leaky ReLU");
  registry.add<ProjectionHead>("projection_head",
                               "Two linear layers of the input's width, with a ReLU between");
}

}  // namespace retort
