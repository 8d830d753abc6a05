#include "train/plan.h"

#include "core/table.h"
#include "nn/norm_layers.h"
#include "nn/opaque_model.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string names_in(const std::vector<Located<std::string>>& values) {
  return fmt::format("{}", fmt::join(values | std::views::transform(&Located<std::string>::value), ", "));
}

std::string describe_data(const StageData& data) {
  const auto sized = [](const std::string& name, const Dataset& dataset) {
    return fmt::format("{} ({})", name, counted(dataset.info().size, "sample"));
  };
  return fmt::format(
      "{}{}, in batches of {}{}{}", sized(data.name, *data.labelled),
      data.unlabelled ? " and, without labels, " + sized(data.unlabelled_name, *data.unlabelled) : "",
      data.loading.batch_size,
      data.passes_in_group() > 1 ? fmt::format(" in {} shares", data.passes_in_group()) : "",
      data.batches_per_step > 1 ? fmt::format(", {} to a step", data.batches_per_step) : "");
}

// What keeps several processes from giving the weights that one would at their global batch.
std::string describe_exemptions(const Stage& stage) {
  std::set<std::string> exemptions;
  for (const Node& node : stage.roles.graph.nodes) {
    if (node.training && node.layer_as<BatchNorm>() != nullptr && !stage.execution.syncs_batch_norm) {
      exemptions.insert("BatchNorm sees one share, unless `distributed: {sync_batch_norm: true}`");
    } else if (const auto* dropout = node.layer_as<Dropout>();
               node.training && dropout != nullptr && dropout->drops()) {
      exemptions.insert("dropout draws for each share");
    }
  }
  for (const auto& [name, loss, where] : stage.objective->losses()) {
    if (loss->depends_on_batch()) {
      exemptions.insert(fmt::format("the loss '{}' sees one share", name));
    }
  }
  if (stage.mixes_samples) {
    exemptions.insert("samples are paired within a share");
  }
  if (stage.gradient_type != at::kFloat) {
    exemptions.insert("gradients are rounded to bf16");
  }
  return exemptions.empty()
             ? "several give what one would at the global batch"
             : fmt::format("several differ from one at the global batch: {}", fmt::join(exemptions, "; "));
}

std::string describe_loss(Loss& loss) {
  std::string text = fmt::format("{} of {}{}{}", loss.type, names_in(loss.inputs),
                                 loss.targets.empty() ? "" : " against ", names_in(loss.targets));
  for (const KeyInfo& key : describe_keys([&](Keys& keys) { loss.declare(keys); })) {
    text += key.name == "weight" || key.name == "temperature" ? fmt::format(", {} {}", key.name, key.fallback)
                                                              : "";
  }
  if (const int64_t own = count_elements(loss.parameters()); own > 0) {
    text += fmt::format("; trains {} parameters of its own", format_count(own));
  }
  return text;
}

}  // namespace

std::string describe_stage(const Stage& stage, bool explains_processes) {
  std::vector<TableRow> rows;
  const auto add = [&](const std::string& label, const std::string& text) {
    rows.push_back({"  " + label, text});
  };
  add("data", describe_data(stage.data));
  for (const auto& lines : {stage.start.plan(), stage.roles.plan}) {
    for (const std::string& line : lines) {
      add("model", line);
    }
  }
  for (const Node& node : stage.roles.graph.nodes) {
    if (node.layer && node.name.ends_with("@input")) {
      add("model", fmt::format("{} sees the images as {}, by its own preprocessing",
                               split_model_name(node.name).first, node.info.shape_text()));
    }
  }
  for (const std::string& line : stage.teachers.plan) {
    add("store", line);
  }
  for (const auto& [name, loss, where] : stage.objective->losses()) {
    add("loss", name + ": " + describe_loss(*loss));
  }
  for (const std::string& line : split(stage.optimizers_plan, '\n')) {
    if (!line.empty()) {
      add("optimizer", line);
    }
  }
  if (stage.max_grad_norm) {
    add("optimizer", fmt::format("gradients are clipped to a norm of {}", *stage.max_grad_norm));
  }
  if (explains_processes || stage.data.passes_in_group() > 1) {
    add("processes", describe_exemptions(stage));
  }
  for (const Scorer& scorer : stage.validation.scorers) {
    add("validate",
        fmt::format("{} on {} every {}, best by {}", scorer.model(), scorer.dataset(),
                    counted(std::min(stage.validation.every_steps, stage.length.steps), "step"),
                    scorer.has_stage_loss() && scorer.ranked_by() == "loss" ? "the stage's loss"
                                                                            : scorer.ranked_by()));
  }
  return fmt::format("stage {}: {}, {} ({})\n{}", stage.name, counted(stage.length.epochs, "epoch"),
                     counted(stage.length.steps, "step"), stage.execution.describe(),
                     format_table(rows, "ll"));
}

std::string describe_experiment(const Experiment& experiment) {
  std::vector<TableRow> rows{{"model", "type", "parameters", "weights"}};
  for (const auto& [name, model, where] : experiment.config.models) {
    const bool runs = std::ranges::any_of(experiment.outcomes,
                                          [&](const Outcome& each) { return each.model->name == name; });
    Module& root = *require_model(experiment.models, name).root;
    const int64_t parameters = count_elements(parameters_of(root));
    const char* own_weights = as_opaque(root) != nullptr ? "its file's" : "fresh";
    rows.push_back(
        {name, model.architecture->type, parameters > 0 ? format_count(parameters) : "-",
         (model.weights ? model.weights->describe() : own_weights) + (runs ? "" : "; no stage runs it")});
  }
  std::string text = format_table(rows, "llrl");
  for (const Stage& stage : experiment.stages) {
    text += '\n' + describe_stage(stage, /*explains_processes=*/true);
  }
  if (const auto& test = experiment.config.test) {
    text += fmt::format("\ntest on {}, at the end\n", test->dataset.value);
  }
  return text;
}

}  // namespace retort
