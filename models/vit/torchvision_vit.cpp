#include "models/classifier.h"
#include "models/models.h"
#include "models/vit/vision_transformer.h"
#include "nn/module_tree.h"

namespace retort {
namespace {

class TorchvisionVit : public ImageClassifier {
 public:
  explicit TorchvisionVit(VitSizes sizes) : sizes_(sizes) {}

 private:
  void declare_own(Keys& keys) override {
    declare_share(keys, "dropout", dropout_,
                  "the share of features dropped from the embeddings and in each block");
    declare_share(keys, "attention_dropout", attention_dropout_, "the share of attention weights dropped");
  }

  VitBlockStyle block_style() const {
    const Initialization dense{fills::xavier_uniform(), fills::normal(1e-6)};
    return {.type = "EncoderBlock",
            .norm1 = "ln_1",
            .attention = "self_attention",
            .attention_options = {.projections = {"in_proj"},
                                  .tensor_prefix = std::string(kInParent) + "in_proj_",
                                  .init = {fills::xavier_uniform(), fills::zeros()},
                                  .dropout = attention_dropout_},
            .attention_output = {"self_attention.out_proj", {.bias = fills::zeros()}},
            .attention_output_dropout = {"dropout", dropout_},
            .norm2 = "ln_2",
            .expansion = {"mlp.0", dense},
            .activation = "mlp.1",
            .hidden_dropout = {"mlp.2", dropout_},
            .contraction = {"mlp.3", dense},
            .output_dropout = {"mlp.4", dropout_}};
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    const double deviation = 1 / std::sqrt(image[0] * sizes_.patch * sizes_.patch);
    return make_vit({.patch_projection = {"conv_proj", {fills::normal(deviation), fills::zeros()}},
                     .patch_flattening = "flatten",
                     .add_tokens = "add_tokens",
                     .add_positions = "encoder.add_positions",
                     .positions = {"pos_embedding", fills::normal(0.02)},
                     .embedding_dropout = {"encoder.dropout", dropout_},
                     .block_prefix = "encoder.layers.encoder_layer_",
                     .block = block_style(),
                     .norm = "encoder.ln",
                     .readouts = {{.token = {"class_token", fills::zeros()},
                                   .pool = "pool",
                                   .head = {"heads.head", {fills::zeros(), fills::zeros()}}}}},
                    sizes_, image, classes);
  }

  VitSizes sizes_;
  double dropout_ = 0;
  double attention_dropout_ = 0;
};

}  // namespace

void register_torchvision_vits(Registry& registry) {
  for (const int64_t patch : {16, 32}) {
    registry.add<TorchvisionVit>(fmt::format("vit_b_{}", patch), fmt::format("torchvision's ViT-B/{}", patch),
                                 VitSizes{.patch = patch, .width = 768, .layers = 12, .heads = 12});
    registry.add<TorchvisionVit>(fmt::format("vit_l_{}", patch), fmt::format("torchvision's ViT-L/{}", patch),
                                 VitSizes{.patch = patch, .width = 1024, .layers = 24, .heads = 16});
  }
}

}  // namespace retort
