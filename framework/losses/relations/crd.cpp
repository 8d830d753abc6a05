#include "losses/formulas.h"
#include "losses/loss.h"
#include "losses/losses.h"
#include "losses/relations/memory_bank.h"
#include "nn/weighted_layers.h"

namespace retort {
namespace {

// Tian, Krishnan and Isola (2020). Each side's embedding must tell the other side's stored embedding of the
// same sample from those of other classes, by noise-contrastive estimation.
//
// A batch shares one draw of negatives, of which each sample leaves out those of its class. That has the
// expected value of a draw for each sample, and is one matrix product.
class Contrastive : public Loss {
 public:
  Contrastive() { detach = false; }

 private:
  void declare_own(Keys& keys) override {
    keys.optional("features", width_, "the embeddings' width").at_least(2).at_most(4096);
    keys.optional("negatives", negatives_, "the samples that each is contrasted with").at_least(1);
    keys.optional("temperature", temperature_, "by which the similarities are divided").above(0);
    keys.optional("momentum", momentum_, "the share of a stored embedding that an update keeps")
        .at_least(0)
        .below(1);
    keys.check(!detach, "detach",
               "crd trains an embedding on the target's side too; a frozen teacher stays frozen");
  }

  bool depends_on_batch() const override { return true; }

  HookedPair connect(HookedPair pair, const Heads& heads) override {
    const auto [input, target] = heads.as_vectors(pair);
    places_.push_back(heads);
    return {
        heads.run("input_embedding", std::make_shared<Linear>(input.info().channels(), width_), {input}),
        heads.run("target_embedding", std::make_shared<Linear>(target.info().channels(), width_), {target})};
  }

  void prepare(const LossPair& pair) override {
    if (!pair.input.rows.empty()) {
      throw Mistake(fmt::format("crd remembers the samples of the stage's dataset, and not those of '{}'",
                                pair.input.rows));
    }
    places_.at(pair.index)
        .keep("bank", banks_.emplace_back(std::make_shared<MemoryBank>(pair.samples, width_)));
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    const MemoryBank& bank = *banks_.at(pair.index);
    const at::Tensor rows = draw_negatives(pair, call);
    const at::Tensor weights = weigh_negatives(bank, rows, call);
    // The odds of a true pair are exp(similarity / T) / Z against negatives / samples.
    const double offset = bank.log_mean_similarity(temperature_) + std::log(negatives_);
    const auto contrast = [&](const at::Tensor& own, const at::Tensor& other, const at::Tensor& stored) {
      const at::Tensor anchors = unit(own, 1) / temperature_;
      // The bank has no rows for samples that are only scored.
      const at::Tensor positives =
          call.generators != nullptr ? stored.index_select(0, call.batch->at("ids")) : unit(other, 1);
      const at::Tensor against = anchors.mm(stored.index_select(0, rows).t()).sub_(offset);
      return at::softplus(offset - (anchors * positives).sum(1)) + (at::softplus(against) * weights).sum(1);
    };
    return contrast(input, target, bank.targets) + contrast(target, input, bank.inputs);
  }

  // All the samples, if there are no more than are asked for.
  at::Tensor draw_negatives(const LossPair& pair, const LossCall& call) const {
    const at::TensorOptions options = call.batch->at("ids").options();
    return pair.samples <= negatives_ ? at::arange(pair.samples, options)
                                      : at::randint(pair.samples, {negatives_},
                                                    call.generator(places_.at(pair.index).path()), options);
  }

  // For each sample, equal weights on the drawn rows of other classes, which sum to `negatives`.
  at::Tensor weigh_negatives(const MemoryBank& bank, const at::Tensor& rows, const LossCall& call) const {
    const at::Tensor classes = classes_in(*call.batch).unsqueeze(1);
    const at::Tensor is_other = (rows != call.batch->at("ids").unsqueeze(1)) &
                                ((bank.classes.index_select(0, rows) != classes) | (classes < 0));
    const at::Tensor weights = is_other.to(at::kFloat);
    return weights.mul_(negatives_ / weights.sum(1, /*keepdim=*/true).clamp_min(1));
  }

  static at::Tensor classes_in(const NamedTensors& batch) {
    const auto labels = batch.find("labels");
    return labels != batch.end() && labels->second.dim() == 1 && !labels->second.is_floating_point()
               ? labels->second
               : at::full_like(batch.at("ids"), MemoryBank::kNoClass);
  }

  at::Tensor notes(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                   const NamedTensors& batch) const override {
    return MemoryBank::notes(batch.at("ids"), classes_in(batch), unit(input.to(at::kFloat), 1),
                             unit(target.to(at::kFloat), 1));
  }

  void remember(const LossPair& pair, const at::Tensor& notes) const override {
    banks_.at(pair.index)->update(notes, momentum_);
  }

  int64_t width_ = 128;
  int64_t negatives_ = 16384;
  double temperature_ = 0.07;
  double momentum_ = 0.5;
  std::vector<Heads> places_;
  std::vector<std::shared_ptr<MemoryBank>> banks_;
};

}  // namespace

void register_crd(Registry& registry) {
  registry.add<Contrastive>("crd",
                            "Contrastive representation distillation, with a memory bank for each side");
}

}  // namespace retort
