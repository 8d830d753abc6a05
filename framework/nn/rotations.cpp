#include "nn/adaptation.h"
#include "nn/derived_input.h"
#include "nn/recorder.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

at::Tensor all_turns(const Tensors& inputs) {
  Tensors turns;
  for (int64_t turn = 0; turn < kTurns; ++turn) {
    turns.push_back(inputs[0].rot90(turn, {2, 3}));
  }
  return at::stack(turns, 1).flatten(0, 1).contiguous(inputs[0].suggest_memory_format());
}

class Rotations : public DerivedInput {
  Recipe recipe(const Sources& sources) const override {
    const Value images = sources.batch("inputs");
    if (const ValueInfo info = images.info(); info.axes != "NCHW" || info.shape[2] != info.shape[3]) {
      throw Mistake(fmt::format("rotations take square images, not {}", info.shape_text()));
    }
    return {std::make_shared<Function>("Rotations", all_turns), {images}};
  }
};

class UprightRows : public Module {
 public:
  UprightRows() : Module("Upright") {}

 private:
  Value forward(const Values& inputs) override {
    require_turns(inputs.front().info());
    const Value upright = apply<Function>(
        inputs, "Rows", [](const Tensors& x) { return x[0].slice(0, 0, std::nullopt, kTurns); });
    return upright.recorder->name_rows(upright, {});
  }
};

class Upright : public Adaptation {
  std::shared_ptr<Module> build(Value /*value*/) const override { return std::make_shared<UprightRows>(); }
};

}  // namespace

void require_turns(const ValueInfo& value) {
  if (value.rows.empty() || value.shape.front() % kTurns != 0) {
    throw Mistake("this takes a value that was computed on an input of type `rotations`",
                  "declare `inputs: {turned: rotations}` in the stage, and name it as in student(turned)");
  }
}

void register_rotations(Registry& registry) {
  registry.add<Rotations>("rotations", "Each image upright, and turned by 90, 180 and 270 degrees");
}

void register_upright(Registry& registry) {
  registry.add<Upright>("upright",
                        "Of a value that was computed on `rotations`, the rows of the upright images");
}

}  // namespace retort
