#include "models/vit/vision_transformer.h"

#include "core/error.h"
#include "models/vit/embeddings.h"
#include "nn/composition.h"
#include "nn/norm_layers.h"
#include "nn/select_token.h"

namespace retort {
namespace {

template <class Drop = Dropout>
void add_dropout(Module& parent, const VitDropout& dropout, double scale = 1) {
  if (!dropout.path.empty()) {
    add_at<Drop>(parent, dropout.path, dropout.share * scale);
  }
}

void add_linear(Module& parent, const VitPart& part, int64_t in_features, int64_t out_features) {
  add_at<Linear>(parent, part.path, in_features, out_features, true, part.init);
}

class VitBlock : public Module {
 public:
  // `depth` runs from 0 to 1.
  VitBlock(const VitBlockStyle& style, const VitSizes& sizes, double depth) : Module(style.type) {
    AttentionOptions attention = style.attention_options;
    attention.width = sizes.width;
    attention.heads = sizes.heads;
    add<LayerNorm>(style.norm1, sizes.width, sizes.eps);
    add_at<Attention>(*this, style.attention, attention);
    add_linear(*this, style.attention_output, sizes.width, sizes.width);
    add_dropout(*this, style.attention_output_dropout);
    add_dropout<StochasticDepth>(*this, style.skip1, depth);
    attending_ = children().size();

    add<LayerNorm>(style.norm2, sizes.width, sizes.eps);
    add_linear(*this, style.expansion, sizes.width, sizes.hidden);
    add_at<Activate>(*this, style.activation, sizes.activation);
    add_dropout(*this, style.hidden_dropout);
    add_linear(*this, style.contraction, sizes.hidden, sizes.width);
    add_dropout(*this, style.output_dropout);
    add_dropout<StochasticDepth>(*this, style.skip2, depth);
  }

 private:
  Value forward(const Values& inputs) override {
    const std::span modules(children());
    const Value attended = inputs.front() + run_in_order(modules.first(attending_), inputs.front());
    return attended + run_in_order(modules.subspan(attending_), attended);
  }

  // How many of the children make the first of the two branches.
  size_t attending_;
};

class VisionTransformer : public Module {
 public:
  VisionTransformer(const VitStyle& style, const VitSizes& sizes, Shape image, int64_t classes)
      : Module("VisionTransformer"), image_(std::move(image)) {
    add_embeddings(style, sizes);
    for (int64_t layer = 0; layer < sizes.layers; ++layer) {
      add_at<VitBlock>(*this, style.block_prefix + std::to_string(layer), style.block, sizes,
                       static_cast<double>(layer) / std::max<int64_t>(sizes.layers - 1, 1));
    }
    add_at<LayerNorm>(*this, style.norm, sizes.width, sizes.eps);
    ends_.push_back(children().size());
    for (const auto [place, readout] : std::views::enumerate(style.readouts)) {
      add<SelectToken>(readout.pool, place);
      add_dropout(*this, readout.dropout);
      add_linear(*this, readout.head, sizes.width, classes);
      ends_.push_back(children().size());
    }
  }

 private:
  void add_embeddings(const VitStyle& style, const VitSizes& sizes) {
    const Shape patch{sizes.patch, sizes.patch};
    add_at<Conv2d>(*this, style.patch_projection.path,
                   ConvOptions{.in_channels = image_[0],
                               .out_channels = sizes.width,
                               .kernel_size = patch,
                               .stride = patch,
                               .init = style.patch_projection.init});
    add_at<Function>(*this, style.patch_flattening, "Flatten",
                     [](const Tensors& inputs) { return inputs[0].movedim(1, 3).flatten(1, 2); });
    std::vector<VitTensor> tokens;
    std::ranges::transform(style.readouts, std::back_inserter(tokens), &VitReadout::token);
    add_at<ClassTokens>(*this, style.add_tokens, tokens, sizes.width);
    const int64_t patches = (image_[1] / sizes.patch) * (image_[2] / sizes.patch);
    add_at<PositionEmbedding>(*this, style.add_positions, style.positions, std::ssize(tokens) + patches,
                              sizes.width);
    add_dropout(*this, style.embedding_dropout);
  }

  Value forward(const Values& inputs) override {
    if (const Shape shape = inputs.front().info().shape;
        shape.size() == 4 && (shape[2] != image_[1] || shape[3] != image_[2])) {
      throw Mistake(fmt::format("this vision transformer has positions for images of {}x{}, not {}x{}",
                                image_[1], image_[2], shape[2], shape[3]),
                    "bring every dataset to one size, as with `resize` and `center_crop`");
    }
    const std::span modules(children());
    const Value tokens = run_in_order(modules.first(ends_.front()), inputs.front());
    Values scores;
    for (const auto [begin, end] : std::views::pairwise(ends_)) {
      scores.push_back(run_in_order(modules.subspan(begin, end - begin), tokens));
    }
    return scores.size() == 1
               ? scores.front()
               : apply<Function>(scores, "Mean", [](const Tensors& all) { return at::stack(all).mean(0); });
  }

  Shape image_;
  // Where the encoder ends among the children, and then each readout.
  std::vector<size_t> ends_;
};

}  // namespace

std::shared_ptr<Module> make_vit(const VitStyle& style, const VitSizes& sizes, const Shape& image,
                                 int64_t classes) {
  if (image[1] % sizes.patch != 0 || image[2] % sizes.patch != 0) {
    throw Mistake(fmt::format("images of {}x{} do not divide into patches of {} pixels", image[1], image[2],
                              sizes.patch),
                  fmt::format("resize or crop them to multiples of {}", sizes.patch));
  }
  return std::make_shared<VisionTransformer>(style, sizes, image, classes);
}

}  // namespace retort
