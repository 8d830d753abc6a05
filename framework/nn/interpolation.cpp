#include "core/dotted_names.h"
#include "nn/derived_input.h"

namespace retort {
namespace {

class Interpolator : public Layer {
 public:
  enum Argument : uint8_t { kSource, kTarget, kLabels, kTargetScores, kShare };

  explicit Interpolator(std::optional<double> concentration)
      : Layer("Interpolation"), concentration_(concentration) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override {
    const at::Tensor& source = inputs[kSource];
    const at::Tensor target = inputs[kTarget].detach().index_select(0, partners(inputs, call));
    Shape shape(source.dim(), 1);
    shape.front() = -1;
    return at::lerp(source, target.to(source.dtype()), shares(inputs, call).to(source.dtype()).view(shape));
  }

  bool passes_gradient_to(size_t input) const override { return input == kSource; }

 private:
  // For each source sample, a random one of the targets that are guessed to be of its class, or else of all.
  static at::Tensor partners(const Tensors& inputs, const LayerCall& call) {
    const at::Tensor fits = (inputs[kLabels].unsqueeze(1) == inputs[kTargetScores].argmax(1)).to(at::kFloat);
    return (call.training ? fits + at::empty_like(fits).uniform_(0, 0.5, call.generator()) : fits).argmax(1);
  }

  at::Tensor shares(const Tensors& inputs, const LayerCall& call) const {
    at::Tensor mean = inputs[kShare].expand({inputs[kSource].size(0)});
    if (!concentration_ || !call.training) {
      return mean;
    }
    constexpr double kLeastShape = 1e-3;
    const at::Tensor shapes = (at::stack({mean, 1 - mean}, 1) * *concentration_).clamp_min(kLeastShape);
    return at::_sample_dirichlet(shapes, call.generator()).select(1, 0);
  }

  std::optional<double> concentration_;
};

// GIFT's virtual samples between a labelled and an unlabelled domain (Abnar et al., 2021).
class Interpolation : public DerivedInput {
  void declare(Keys& keys) override {
    keys.optional("layer", layer_, "the module whose outputs are mixed; the images by default");
    keys.optional("source", source_, "the model that gives the labelled samples' features");
    keys.optional("target", target_, "the model that gives the unlabelled samples' features and classes");
    keys.required("share", share_, "how much of the mixture is the unlabelled sample");
    keys.optional("concentration", concentration_,
                  "draws each sample's share from the Beta distribution of that mean, with this a + b")
        .above(0);
    keys.check(share_.lowest() >= 0 && share_.highest() <= 1, "share", "must be from 0 to 1");
  }

  std::string layer() const override { return layer_; }
  bool depends_on_batch() const override { return true; }

  Recipe recipe(const Sources& sources) const override {
    const std::string guesser = fmt::format("{}({})", target_, kUnlabelled);
    const Value scores = sources.value({guesser, where});
    const Value labels = sources.batch("labels");
    const auto features = [&](const std::string& model, const char* entry) {
      return layer_.empty() ? sources.batch(entry) : sources.value({join_path(model, layer_), where});
    };
    const Value source = features(source_, "inputs");
    const Value target = features(guesser, kUnlabelled);
    if (source.info().shape != target.info().shape || !at::isFloatingType(source.info().dtype)) {
      throw Mistake(fmt::format("values of shape {} and {} cannot be mixed", source.info().shape_text(),
                                target.info().shape_text()));
    }
    if (scores.info().axes != "NC" || labels.info().axes != "N" || at::isFloatingType(labels.info().dtype)) {
      throw Mistake("pairing samples needs one class label, and one set of class scores, for each");
    }
    return {std::make_shared<Interpolator>(concentration_),
            {source, target, labels, scores, sources.number(share_)}};
  }

  std::string layer_;
  std::string source_ = "student";
  std::string target_ = "teacher";
  ScheduledNumber share_;
  std::optional<double> concentration_;
};

}  // namespace

void register_interpolation(Registry& registry) {
  registry.add<Interpolation>("interpolation",
                              "GIFT: labelled and unlabelled samples of one class, mixed at a layer");
}

}  // namespace retort
