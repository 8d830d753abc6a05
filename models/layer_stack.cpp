#include "config/building.h"
#include "models/models.h"
#include "nn/architecture.h"
#include "nn/recorder.h"
#include "nn/stack.h"

namespace retort {
namespace {

// An adaptation's keys and a `name`. A `linear` may leave its width open, so it is read anew once that is
// known.
struct StackedLayer {
  ConfigNode keys;

  bool lacks_width() const {
    const ConfigNode* width = keys.find("out_features");
    return keys.text_of("type") == "linear" && (width == nullptr || width->is_null());
  }

  Named<std::shared_ptr<Adaptation>> read(int64_t open_width, Mistakes& mistakes) const {
    ConfigNode complete = keys;
    if (lacks_width()) {
      complete.set("out_features", tree_of(open_width));
    }
    std::string name;
    const auto layer = read_component(Adaptation::kKind, complete, mistakes, [&](Keys& beside) {
      beside.optional("name", name, "its path; its position by default");
    });
    check_name(name.empty() ? "0" : name);
    return {name, std::dynamic_pointer_cast<Adaptation>(layer), keys.where};
  }
};

}  // namespace

template <>
struct Codec<StackedLayer> {
  static void read(const ConfigNode& node, StackedLayer& layer, Mistakes& mistakes) {
    layer.keys = expand_shorthand(node, "type");
    layer.read(/*open_width=*/1, mistakes);
  }
  static void describe(const StackedLayer& layer, KeyInfo& info) {
    info.type = Adaptation::kKind;
    info.fallback = layer.keys.is_map() ? one_line(layer.keys) : "";
  }
};

namespace {

class LayerStack : public Architecture {
  void declare(Keys& keys) override {
    keys.required("layers", layers_, "the layers, in order; each may have a `name`");
    keys.optional("num_classes", num_classes_,
                  "the width of a last `linear` without `out_features`; the data's classes by default")
        .at_least(1);
    keys.check(!layers_.empty(), "layers", "give at least one layer");
    const auto is_linear = [](const StackedLayer& layer) { return layer.keys.text_of("type") == "linear"; };
    const auto open = std::ranges::find_if(layers_, &StackedLayer::lacks_width);
    keys.check(open == layers_.end() || std::none_of(open + 1, layers_.end(), is_linear), "layers",
               fmt::format("layer {} needs 'out_features': only the last `linear` may leave that out",
                           open - layers_.begin()));
    keys.check(open != layers_.end() || !num_classes_, "num_classes",
               "this sizes a last `linear` without 'out_features', and there is none");
  }

  std::shared_ptr<Module> build(const DataShape& data) override {
    Mistakes mistakes;
    NamedList<std::shared_ptr<Adaptation>> layers;
    for (const StackedLayer& layer : layers_) {
      layers.push_back(layer.read(layer.lacks_width() ? data.resolve_classes(num_classes_) : 0, mistakes));
    }
    mistakes.raise();
    const at::Tensor sample = at::zeros(data.sample);
    Recorder recorder({{"inputs", at::stack({sample, sample})}});
    return build_stack(layers, recorder.input("inputs"));
  }

  std::vector<StackedLayer> layers_;
  std::optional<int64_t> num_classes_;
};

}  // namespace

void register_layer_stack(Registry& registry) {
  registry.add<LayerStack>("sequential", "Your own stack of layers, as PyTorch's nn.Sequential");
}

}  // namespace retort
