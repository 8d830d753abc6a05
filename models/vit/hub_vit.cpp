#include "models/classifier.h"
#include "models/models.h"
#include "models/vit/vision_transformer.h"

namespace retort {
namespace {

const std::map<std::string, Activation>& hub_activations() {
  using enum Activation;
  static const std::map<std::string, Activation> kByName{
      {"gelu", kGelu}, {"gelu_new", kTanhGelu}, {"gelu_pytorch_tanh", kTanhGelu},
      {"relu", kRelu}, {"silu", kSilu},         {"swish", kSilu}};
  return kByName;
}

// The keys and defaults are those of a ViTForImageClassification's config.json.
class HubVit : public ImageClassifier {
  void declare_own(Keys& keys) override {
    keys.optional("hidden_size", sizes_.width, "the features of each token").at_least(1).at_most(8192);
    keys.optional("num_hidden_layers", sizes_.layers, "the number of blocks").at_least(1).at_most(256);
    keys.optional("num_attention_heads", sizes_.heads, "the heads in each block").at_least(1);
    keys.optional("intermediate_size", sizes_.hidden, "the features inside each block's two dense layers")
        .at_least(1)
        .at_most(32768);
    keys.optional("patch_size", sizes_.patch, "the side of a patch, in pixels").at_least(1);
    keys.optional("layer_norm_eps", sizes_.eps, "added to the variance").above(0);
    keys.optional("qkv_bias", has_qkv_bias_, "whether queries, keys and values have biases");
    const auto names = std::views::keys(hub_activations());
    keys.optional("hidden_act", activation_, "the activation between the two dense layers")
        .one_of({names.begin(), names.end()});
    declare_share(keys, "hidden_dropout_prob", dropout_,
                  "the share of features dropped from the embeddings and in each block");
    declare_share(keys, "attention_probs_dropout_prob", attention_dropout_,
                  "the share of attention weights dropped");
  }

  static Initialization dense() { return {fills::normal(0.02), fills::zeros()}; }

  VitBlockStyle block_style() const {
    return {.type = "ViTLayer",
            .norm1 = "layernorm_before",
            .attention = "attention.attention",
            .attention_options = {.bias = has_qkv_bias_, .init = dense(), .dropout = attention_dropout_},
            .attention_output = {"attention.output.dense", dense()},
            .attention_output_dropout = {"attention.output.dropout", dropout_},
            .norm2 = "layernorm_after",
            .expansion = {"intermediate.dense", dense()},
            .activation = "intermediate.intermediate_act_fn",
            .contraction = {"output.dense", dense()},
            .output_dropout = {"output.dropout", dropout_}};
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    VitSizes sizes = sizes_;
    sizes.activation = hub_activations().at(activation_);
    return make_vit({.patch_projection = {"vit.embeddings.patch_embeddings.projection", dense()},
                     .patch_flattening = "vit.embeddings.patch_embeddings.flatten",
                     .add_tokens = "vit.embeddings.add_tokens",
                     .add_positions = "vit.embeddings.add_positions",
                     .positions = {"position_embeddings", fills::normal(0.02)},
                     .embedding_dropout = {"vit.embeddings.dropout", dropout_},
                     .block_prefix = "vit.encoder.layer.",
                     .block = block_style(),
                     .norm = "vit.layernorm",
                     .readouts = {{.token = {"cls_token", fills::normal(0.02)},
                                   .pool = "pool",
                                   .head = {"classifier", dense()}}}},
                    sizes, image, classes);
  }

  VitSizes sizes_{.patch = 16, .width = 768, .layers = 12, .heads = 12, .eps = 1e-12};
  bool has_qkv_bias_ = true;
  std::string activation_ = "gelu";
  double dropout_ = 0;
  double attention_dropout_ = 0;
};

}  // namespace

void register_hub_vit(Registry& registry) {
  registry.add<HubVit>("hub_vit", "A ViT with the keys and tensor names of the Hugging Face hub's files");
}

}  // namespace retort
