#include "runtime/int8.h"

#include "core/error.h"
#include "nn/simple_layers.h"
#include "passes/folding.h"
#include "passes/readers.h"
#include "runtime/cpu_convolution.h"
#include "runtime/onednn/int8_layers.h"
#include "runtime/program.h"

namespace retort {
namespace {

using onednn::Coding;

// A convolution and its epilogue, which run in fp32 until their ranges are known.
class Candidate : public Layer {
 public:
  Candidate(const Node& head, Epilogue after)
      : Layer("Candidate"),
        conv(std::dynamic_pointer_cast<const Conv2d>(head.layer)),
        epilogue(after),
        fast_(cpu_convolution(head, after, Precision(at::kFloat))) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override {
    return fast_ ? fast_->compute(inputs, call) : epilogue.apply(conv->compute(inputs, call), inputs);
  }

  const std::shared_ptr<const Conv2d> conv;
  const Epilogue epilogue;

 private:
  std::shared_ptr<const Layer> fast_;
};

std::shared_ptr<const Layer> offer_candidate(const Node& head, Epilogue epilogue) {
  const auto* conv = head.layer_as<Conv2d>();
  if (conv == nullptr) {
    return nullptr;
  }
  const ConvOptions& options = conv->options;
  const bool is_depthwise = options.groups == options.in_channels && options.groups == options.out_channels;
  // For other groups, oneDNN's int8 kernels depend on the width and the CPU.
  return options.groups == 1 || is_depthwise ? std::make_shared<Candidate>(head, epilogue) : nullptr;
}

// The values that a tensor takes. An empty one is zero, which every coding has.
struct Range {
  float least = 0;
  float most = 0;

  void include(const Range& other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }

  Coding coding() const {
    const float largest = std::max(most, -least);
    const float scale = largest / (least < 0 ? 127.0F : 255.0F);
    return {least < 0 ? at::kChar : at::kByte, std::isnormal(scale) ? scale : 1};
  }
};

Range range_of(const at::Tensor& images, const std::string& reader) {
  const auto [least, most] = at::aminmax(images.permute({0, 2, 3, 1}));  // In memory's order, to save a copy.
  const Range range{least.item<float>(), most.item<float>()};
  if (!std::isfinite(range.least) || !std::isfinite(range.most)) {
    throw Mistake(fmt::format("int8 has no scale for the inputs of {}, which are not finite", reader));
  }
  return range;
}

// The range of each value that a candidate reads.
std::vector<Range> calibrate(Graph graph, std::span<const NamedTensors> batches) {
  std::vector<Range> ranges(graph.nodes.size());
  for (Node& node : graph.nodes) {
    if (node.layer_as<Candidate>() != nullptr) {
      node.layer = std::make_shared<Function>("Observed", [&ranges, original = node](const Tensors& inputs) {
        for (size_t index = 0; index < inputs.size(); ++index) {
          ranges[original.inputs[index]].include(range_of(inputs[index], original.name));
        }
        return original.layer->compute(inputs, {});
      });
    }
  }
  const Program program(std::move(graph), {});
  for (const NamedTensors& batch : batches) {
    program.run(batch);
  }
  return ranges;
}

// Rounding and clipping keep the order of values, so they may come before a maximum.
bool keeps_coding(const Node& node) {
  const auto* pool = node.layer_as<MaxPool2d>();
  return pool != nullptr && pool->halves();
}

// LibTorch's own pooling refuses all but the smallest 8-bit images.
at::Tensor halve_int8(const Tensors& inputs) {
  at::Tensor images = inputs[0];
  for (const int64_t axis : {2, 3}) {
    const int64_t end = images.size(axis) / 2 * 2;
    images = at::maximum(images.slice(axis, 0, end, 2), images.slice(axis, 1, end, 2));
  }
  return images;
}

// For each value, the range that its readers need in int8. Empty if one of them needs floating point.
std::vector<std::optional<Range>> int8_ranges(const Graph& graph, const std::vector<Range>& seen) {
  std::vector<std::optional<Range>> ranges(seen.begin(), seen.end());
  for (const ValueId output : graph.outputs) {
    ranges[output].reset();
  }
  for (ValueId id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    for (const ValueId input : node.inputs) {
      if (keeps_coding(node) && ranges[id] && ranges[input]) {
        ranges[input]->include(*ranges[id]);
      } else if (node.layer_as<Candidate>() == nullptr) {
        ranges[input].reset();
      }
    }
  }
  return ranges;
}

Graph replace_candidates(const Graph& graph, const std::vector<Range>& seen) {
  const auto wanted = int8_ranges(graph, seen);
  Graph result;
  std::vector<ValueId> new_ids;
  std::vector<Coding> codings(graph.nodes.size());
  std::map<ValueId, ValueId> quantized_copies;
  const auto in_int8 = [&](ValueId id) -> std::pair<ValueId, Coding> {
    if (codings[id].dtype != at::kFloat) {
      return {new_ids[id], codings[id]};
    }
    const Coding coding = seen[id].coding();
    if (quantized_copies.try_emplace(id, result.nodes.size()).second) {
      Node& copy = result.nodes.emplace_back(graph.nodes[id]);
      copy.name += "@int8";
      copy.layer = onednn::quantizer(coding);
      copy.inputs = {new_ids[id]};
      copy.info.dtype = coding.dtype;
    }
    return {quantized_copies.at(id), coding};
  };
  for (ValueId id = 0; id < graph.nodes.size(); ++id) {
    const Node& old = graph.nodes[id];
    Node node = old;
    std::ranges::transform(old.inputs, node.inputs.begin(), [&](ValueId input) { return new_ids[input]; });
    if (const auto* candidate = old.layer_as<Candidate>()) {
      const auto [input, input_coding] = in_int8(old.inputs[0]);
      const Coding residual = candidate->epilogue.add ? codings[old.inputs[1]] : Coding();
      codings[id] = wanted[id] ? wanted[id]->coding() : Coding();
      node.inputs[0] = input;
      node.layer = onednn::int8_convolution(*candidate->conv, candidate->epilogue,
                                            {input_coding, residual, codings[id]});
    } else if (keeps_coding(old) && codings[old.inputs[0]].dtype != at::kFloat) {
      codings[id] = codings[old.inputs[0]];
      node.layer = std::make_shared<Function>("Int8HalvingPool", halve_int8);
    }
    node.info.dtype = codings[id].dtype != at::kFloat ? codings[id].dtype : old.info.dtype;
    new_ids.push_back(result.nodes.size());
    result.nodes.push_back(std::move(node));
  }
  std::ranges::transform(graph.outputs, std::back_inserter(result.outputs),
                         [&](ValueId output) { return new_ids[output]; });
  return result;
}

}  // namespace

Graph quantize_to_int8(const Graph& fixed, std::span<const NamedTensors> calibration,
                       const Execution& execution) {
  TORCH_CHECK(std::ranges::all_of(fixed.nodes, is_fixed), "only a graph of fixed nodes can be quantized");
  if (!execution.device.is_cpu()) {
    throw Mistake("int8 runs only on a CPU", "use `device: cpu`, or leave the model in floating point");
  }
  if (calibration.empty()) {
    throw Mistake("int8 needs at least one batch to calibrate on");
  }
  const Graph graph = fuse(fold_batch_norms(fixed), offer_candidate);
  if (std::ranges::none_of(graph.nodes, &Node::layer_as<Candidate>)) {
    throw Mistake("int8 is for convolutions, and the model has none that it can run",
                  "leave the model in floating point");
  }
  return replace_candidates(graph, calibrate(graph, calibration));
}

}  // namespace retort
