#include "train/store/teacher_planner.h"

#include "core/log.h"
#include "nn/opaque_layers.h"
#include "passes/fixed_parts.h"
#include "passes/pruning.h"
#include "passes/readers.h"
#include "train/store/definition.h"
#include "train/store/forecast.h"
#include "train/store/int8_teacher.h"

namespace retort {
namespace {

// Below this, computing a value costs no more than moving it.
constexpr int64_t kFewestFlopsForAByte = 32;
constexpr double kLeastHitRate = 0.1;

// Stages in a row that run the same part on the same data.
struct Streak {
  std::shared_ptr<KeptTable> memory = std::make_shared<KeptTable>();
  double epochs = 0;
  size_t most_parts = 0;
};

struct Candidate {
  TeacherPart part;
  std::vector<ValueId> values;
  int64_t row_bytes = 0;
  std::shared_ptr<Streak> streak = std::make_shared<Streak>();

  // An opaque node may do any amount of work that its FLOPs leave out.
  bool pays() const {
    return has_opaque_node(part.graph) || part.graph.flops() >= kFewestFlopsForAByte * row_bytes;
  }
};

std::vector<std::string> models_in(const Graph& graph) {
  std::vector<std::string> models;
  for (const Node& node : graph.nodes) {
    if (std::string model = split_model_name(node.name).first;
        node.layer && !std::ranges::contains(models, model)) {
      models.push_back(std::move(model));
    }
  }
  return models;
}

bool has_a_row_for_each_sample(const Graph& graph) {
  const int64_t samples = graph.nodes.front().info.shape.front();
  return std::ranges::all_of(graph.outputs, [&](ValueId output) {
    const ValueInfo& info = graph.nodes[output].info;
    return info.axes.starts_with('N') && info.shape.front() == samples;
  });
}

class TeacherPlanner {
 public:
  TeacherPlanner(const ExperimentConfig& config, const Models& models, std::vector<Stage>& stages)
      : config_(config), store_(config.teacher_store), models_(models), stages_(stages) {}

  void plan(Mistakes& mistakes) {
    if (const fs::path& folder = store_.path.value; fs::exists(folder) && !fs::is_directory(folder)) {
      mistakes.add(Mistake(store_.path.where, fmt::format("'{}' is no folder", folder.string())));
    }
    for (size_t index = 0; index < stages_.size(); ++index) {
      gather_candidates(index);
      check_int8_settings(index, mistakes);
    }
    for (size_t index = 0; index < stages_.size(); ++index) {
      decide(stages_[index], candidates_[index]);
    }
    warn_of_idle_keys();
  }

 private:
  void gather_candidates(size_t index) {
    Stage& stage = stages_[index];
    std::vector<Candidate>& candidates = candidates_.emplace_back();
    for (FixedPart& fixed : find_fixed_parts(stage.roles.graph)) {
      Candidate candidate = describe(std::move(fixed), index);
      const bool is_teacher = find_model(stage.roles.fixed, candidate.part.models.front()) != nullptr;
      if (store_.views && is_teacher) {
        stage.data.loading.views = store_.views->value;
      }
      if (has_a_row_for_each_sample(candidate.part.graph) && (is_teacher || candidate.pays())) {
        candidates.push_back(std::move(candidate));
      }
    }
    if (stage.data.loading.views) {
      stage.data.loading.first_view = std::exchange(views_drawn_, views_drawn_ + stage.length.epochs);
    }
    for (Candidate& candidate : candidates) {
      join_streak(candidate, index);
    }
  }

  Candidate describe(FixedPart fixed, size_t index) const {
    const Stage& stage = stages_[index];
    Candidate candidate{{models_in(fixed.graph), std::move(fixed.graph), {}, {}}, std::move(fixed.values)};
    TeacherPart& part = candidate.part;
    part.is_int8 = std::ranges::any_of(part.models, [&](const std::string& model) {
      return config_.stages[index].settings_of(model).int8.value;
    });
    part.is_as_loaded = is_as_loaded(part, index);
    for (const ValueId value : candidate.values) {
      const ValueInfo& info = stage.roles.graph.nodes[value].info;
      const bool is_cut = store_.top_k && info.axes == "NC" && info.shape[1] > store_.top_k->value &&
                          stage.objective->only_softens(value);
      part.top_k.push_back(is_cut ? store_.top_k->value : 0);
      candidate.row_bytes += is_cut ? (2 * part.top_k.back() + 1) * sizeof(float)
                                    : c10::multiply_integers(info.shape) / info.shape.front() *
                                          c10::elementSize(stage.execution.dtype);
    }
    part.definition = define_part(part, config_, models_, stage.execution);
    return candidate;
  }

  bool is_as_loaded(const TeacherPart& part, size_t stage) const {
    const TensorSet own = tensors_used(part.graph);
    const auto may_change_it = [&](const Node& node) {
      return node.layer && !is_fixed(node) && !own.members_among(node.layer->own_parameters()).empty();
    };
    for (size_t index = 0; index <= stage; ++index) {
      const auto is_restarted = [&](const std::string& model) {
        return config_.stages[index].settings_of(model).is_restarted();
      };
      if (std::ranges::any_of(part.models, is_restarted) ||
          (index < stage && std::ranges::any_of(stages_[index].roles.graph.nodes, may_change_it))) {
        return false;
      }
    }
    return true;
  }

  static bool has_top_k(const TeacherPart& part) { return std::ranges::max(part.top_k) > 0; }
  static bool changes_outputs(const TeacherPart& part) { return part.is_int8 || has_top_k(part); }

  void join_streak(Candidate& candidate, size_t index) {
    const Stage& stage = stages_[index];
    if (index > 0 && stages_[index - 1].data.names() == stage.data.names()) {
      for (const Candidate& earlier : candidates_[index - 1]) {
        if (earlier.part.models == candidate.part.models &&
            earlier.part.definition == candidate.part.definition) {
          candidate.streak = earlier.streak;
        }
      }
    }
    Streak& streak = *candidate.streak;
    streak.epochs += static_cast<double>(stage.length.steps) / stage.length.steps_per_epoch;
    streak.most_parts = std::max(streak.most_parts, candidates_[index].size());
    streak.memory->last_stage = stage.name;
  }

  void check_int8_settings(size_t index, Mistakes& mistakes) const {
    const Stage& stage = stages_[index];
    for (const auto& [model, settings, where] : config_.stages[index].models) {
      if (!settings.int8.value) {
        continue;
      }
      mistakes.attempt(settings.int8.where, [&] {
        const auto found = std::ranges::find_if(candidates_[index], [&](const Candidate& candidate) {
          return std::ranges::contains(candidate.part.models, model);
        });
        if (found == candidates_[index].end() || find_model(stage.roles.fixed, model) == nullptr ||
            settings.live_statistics) {
          throw Mistake(fmt::format(
              "int8 is for a frozen model in eval mode that reads only the data, which {} is not here",
              model));
        }
        check_int8(found->part, stage);
      });
    }
  }

  // On a CPU a teacher runs ahead even where nothing is stored, so that storing changes no bit. A GPU keeps
  // it inside the step, where it is captured and overlaps the student, unless it would prevent the capture.
  void decide(Stage& stage, std::vector<Candidate>& candidates) {
    std::vector<ValueId> values;
    for (Candidate& candidate : candidates) {
      TeacherPart& part = candidate.part;
      stage.teachers.plan.push_back(part.name() + choose_place(stage, candidate));
      is_path_used_ = is_path_used_ || !part.folder.empty();
      is_top_k_used_ = is_top_k_used_ || has_top_k(part);
      if (!part.folder.empty() || part.memory || changes_outputs(part) ||
          (stage.execution.optimize && stage.execution.device.is_cpu()) ||
          (stage.execution.captures_steps && has_opaque_node(part.graph))) {
        values.append_range(candidate.values);
        stage.teachers.parts.push_back(std::move(part));
      }
    }
    if (const std::optional<int64_t> views = stage.data.loading.views) {
      stage.teachers.plan.push_back(fmt::format("the epochs go round {} of each sample's views", *views));
    }
    stage.teachers.rest = read_from_batch(stage.roles.graph, values);
  }

  // Returns the choice in words.
  std::string choose_place(const Stage& stage, Candidate& candidate) const {
    TeacherPart& part = candidate.part;
    const std::string form = std::string(part.is_int8 ? ", in int8," : "") +
                             (has_top_k(part) ? fmt::format(" (top {})", store_.top_k->value) : "");
    if (!candidate.pays()) {
      return form + " runs at every step: its outputs cost less to make than to store";
    }
    if (store_.is_on_disk()) {
      part.folder = store_.path.value;
      part.max_bytes = store_.max_bytes();
      return fmt::format("{} is stored in '{}'", form, part.folder.string());
    }
    if (store_.is_off || !stage.execution.optimize) {
      return form + " runs at every step";
    }
    const Streak& streak = *candidate.streak;
    part.max_bytes = store_.max_bytes() / static_cast<int64_t>(streak.most_parts);
    const Dataset& read =
        part.graph.nodes.front().name == kUnlabelled ? *stage.data.unlabelled : *stage.data.labelled;
    const double laps = streak.epochs * stage.data.dataset->info().size / read.info().size;
    const Forecast forecast = forecast_repeats(read, laps, stage.data.loading.views);
    const double hits = forecast.hit_rate(static_cast<double>(part.max_bytes) /
                                          static_cast<double>(RowTable::bytes_for(candidate.row_bytes)));
    if (hits >= kLeastHitRate) {
      part.memory = streak.memory;
      return fmt::format("{} is stored in memory, for about {:.0f}% hits", form, 100 * hits);
    }
    return fmt::format("{} runs at every step: {}", form,
                       forecast.hit_rate(forecast.distinct_views) < kLeastHitRate
                           ? "too few views repeat"
                           : "`max_gb` would hold too few of its outputs");
  }

  void warn_of_idle_keys() const {
    const auto warn = [](const Location& where, const char* reason) {
      log_warning(Mistake(where, fmt::format("this has no effect: {}", reason)).what());
    };
    if (store_.has_own_path() && !is_path_used_) {
      warn(store_.path.where,
           "no stage has a frozen model whose outputs can be stored, and cost more to make");
    }
    if (store_.views && views_drawn_ == 0) {
      warn(store_.views->where, "no stage has a frozen model");
    }
    if (store_.top_k && !is_top_k_used_) {
      warn(store_.top_k->where, "no frozen model has more class scores than that, which only `kd` reads");
    }
  }

  const ExperimentConfig& config_;
  const StoreConfig& store_;
  const Models& models_;
  std::vector<Stage>& stages_;
  // By stage.
  std::vector<std::vector<Candidate>> candidates_;
  int64_t views_drawn_ = 0;
  bool is_top_k_used_ = false;
  bool is_path_used_ = false;
};

}  // namespace

void plan_teachers(const ExperimentConfig& config, const Models& models, std::vector<Stage>& stages,
                   Mistakes& mistakes) {
  TeacherPlanner(config, models, stages).plan(mistakes);
}

}  // namespace retort
