#include "runtime/synchronized_batch_norm.h"

#include <torch/csrc/autograd/custom_function.h>

#include "nn/norm_layers.h"

namespace retort {
namespace {

using torch::autograd::AutogradContext;

// Every process's loss depends on the sum, so its gradient is a sum as well.
struct SumOverGroup : torch::autograd::Function<SumOverGroup> {
  struct Held : torch::CustomClassHolder {
    explicit Held(ProcessGroup held) : group(std::move(held)) {}
    ProcessGroup group;
  };

  static at::Tensor summed(const at::Tensor& tensor, const ProcessGroup& group) {
    at::Tensor total = tensor.clone(at::MemoryFormat::Contiguous);
    group.sum(total);
    return total;
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& tensor, const ProcessGroup* group) {
    context->saved_data["group"] = c10::IValue::make_capsule(c10::make_intrusive<Held>(*group));
    return summed(tensor, *group);
  }

  static Tensors backward(AutogradContext* context, Tensors gradients) {
    return {summed(gradients[0], dynamic_cast<Held&>(*context->saved_data["group"].toCapsule()).group), {}};
  }
};

class SynchronizedBatchNorm : public Layer {
 public:
  SynchronizedBatchNorm(std::shared_ptr<const BatchNorm> norm, ProcessGroup group)
      : Layer("SyncBatchNorm"), norm_(std::move(norm)), group_(std::move(group)) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override {
    const at::Tensor values = inputs[0].to(at::kFloat).movedim(1, -1);
    const at::Tensor rows = values.reshape({-1, values.size(-1)});
    // Each process centres its own rows, and doubles keep the variance from cancelling when they are merged.
    const at::Tensor own_mean = rows.mean(0);
    const at::Tensor centred = rows - own_mean;
    const at::Tensor wide_mean = own_mean.to(at::kDouble);
    const at::Tensor moments =
        at::stack({at::ones_like(wide_mean), wide_mean, (centred * centred).mean(0) + wide_mean.square()});
    const at::Tensor totals = SumOverGroup::apply(moments * (call.is_filler ? 0 : rows.size(0)), &group_);
    const at::Tensor count = totals[0].detach();
    const at::Tensor mean = totals[1] / count;
    const at::Tensor variance = (totals[2] / count - mean.square()).clamp_min(0);
    follow(mean.detach(), variance.detach() * count / (count - 1));

    const at::Tensor scale = norm_->weight * (variance + norm_->options.eps).rsqrt();
    const at::Tensor shift = norm_->bias + (wide_mean - mean) * scale;
    return at::addcmul(shift.to(at::kFloat), centred, scale.to(at::kFloat))
        .to(inputs[0].scalar_type())
        .view(values.sizes())
        .movedim(-1, 1);
  }

 private:
  void follow(const at::Tensor& mean, const at::Tensor& variance) const {
    norm_->running_mean.lerp_(mean.to(at::kFloat), norm_->options.momentum);
    norm_->running_var.lerp_(variance.to(at::kFloat), norm_->options.momentum);
    norm_->num_batches_tracked.add_(1);
  }

  std::shared_ptr<const BatchNorm> norm_;
  ProcessGroup group_;
};

}  // namespace

Graph synchronize_batch_norms(Graph graph, const ProcessGroup& group) {
  for (Node& node : graph.nodes) {
    if (auto norm = std::dynamic_pointer_cast<const BatchNorm>(node.layer); norm && node.training) {
      node.layer = std::make_shared<SynchronizedBatchNorm>(std::move(norm), group);
    }
  }
  return graph;
}

}  // namespace retort
