#include "models/classifier.h"
#include "models/models.h"
#include "models/vit/vision_transformer.h"

namespace retort {
namespace {

// Also DeiT (Touvron et al., 2021), whose distilled form has a second token and head.
class TimmVit : public ImageClassifier {
 public:
  TimmVit(VitSizes sizes, bool is_distilled) : sizes_(sizes), is_distilled_(is_distilled) {}

 private:
  void declare_own(Keys& keys) override {
    declare_share(keys, "drop_rate", head_dropout_, "the share of features dropped before the head");
    declare_share(keys, "pos_drop_rate", embedding_dropout_,
                  "the share of features dropped from the embeddings");
    declare_share(keys, "proj_drop_rate", dropout_, "the share of features dropped in each block");
    declare_share(keys, "attn_drop_rate", attention_dropout_, "the share of attention weights dropped");
    declare_share(keys, "drop_path_rate", stochastic_depth_,
                  "the share of samples that skip a branch rises to this with its depth");
  }

  static Initialization dense() { return {fills::normal(0.02), fills::zeros()}; }

  VitBlockStyle block_style() const {
    return {.type = "Block",
            .norm1 = "norm1",
            .attention = "attn",
            .attention_options = {.projections = {"qkv"}, .init = dense(), .dropout = attention_dropout_},
            .attention_output = {"attn.proj", dense()},
            .attention_output_dropout = {"attn.proj_drop", dropout_},
            .skip1 = {"drop_path1", stochastic_depth_},
            .norm2 = "norm2",
            .expansion = {"mlp.fc1", dense()},
            .activation = "mlp.act",
            .hidden_dropout = {"mlp.drop1", dropout_},
            .contraction = {"mlp.fc2", dense()},
            .output_dropout = {"mlp.drop2", dropout_},
            .skip2 = {"drop_path2", stochastic_depth_}};
  }

  std::vector<VitReadout> readouts() const {
    std::vector<VitReadout> all{
        {{"cls_token", fills::normal(1e-6)}, "pool", {"head_drop", head_dropout_}, {"head", dense()}}};
    if (is_distilled_) {
      all.push_back({{"dist_token", fills::normal(0.02)},
                     "pool_dist",
                     {"head_dist_drop", head_dropout_},
                     {"head_dist", dense()}});
    }
    return all;
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    return make_vit({.patch_projection = {"patch_embed.proj"},
                     .patch_flattening = "patch_embed.flatten",
                     .add_tokens = "add_tokens",
                     .add_positions = "add_positions",
                     .positions = {"pos_embed", fills::normal(0.02)},
                     .embedding_dropout = {"pos_drop", embedding_dropout_},
                     .block_prefix = "blocks.",
                     .block = block_style(),
                     .norm = "norm",
                     .readouts = readouts()},
                    sizes_, image, classes);
  }

  VitSizes sizes_;
  bool is_distilled_;
  double head_dropout_ = 0;
  double embedding_dropout_ = 0;
  double dropout_ = 0;
  double attention_dropout_ = 0;
  double stochastic_depth_ = 0;
};

}  // namespace

void register_timm_vits(Registry& registry) {
  for (const auto& [size, width] : {std::pair{"tiny", 192}, {"small", 384}, {"base", 768}}) {
    const VitSizes sizes{.patch = 16, .width = width, .layers = 12, .heads = width / 64};
    registry.add<TimmVit>(fmt::format("vit_{}_patch16_224", size), fmt::format("timm's {} ViT", size), sizes,
                          false);
    registry.add<TimmVit>(fmt::format("deit_{}_patch16_224", size), fmt::format("timm's {} DeiT", size),
                          sizes, false);
    registry.add<TimmVit>(fmt::format("deit_{}_distilled_patch16_224", size),
                          fmt::format("timm's {} DeiT with a distillation token", size), sizes, true);
  }
  registry.add<TimmVit>("vit_large_patch16_224", "timm's large ViT",
                        VitSizes{.patch = 16, .width = 1024, .layers = 24, .heads = 16}, false);
}

}  // namespace retort
