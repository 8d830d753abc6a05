#include "train/sweep.h"

#include "config/building.h"
#include "config/document.h"
#include "core/folders.h"
#include "core/log.h"
#include "core/stop_signal.h"
#include "train/run_folder.h"
#include "train/sweep_table.h"
#include "weights/run_weights.h"

namespace retort {
namespace {

constexpr const char* kComparisonFile = "comparison.tsv";
constexpr const char* kStoreFolder = "teacher_store.temporary";

// Unless the user has chosen a place for the store, or none, as the plain path does.
void share_teacher_store(ConfigNode& config, const fs::path& folder) {
  if (parse_switch(config.text_of("optimize")) == false) {
    return;
  }
  const ConfigNode* given = config.find("teacher_store");
  const bool is_given = given != nullptr && !given->is_null();
  if (const StoreConfig store = is_given ? read_as<StoreConfig>(*given) : StoreConfig{};
      store.is_off || store.is_on_disk()) {
    return;
  }
  ConfigNode keys = is_given && given->is_map() ? *given : ConfigNode::map();
  keys.set("path", tree_of(folder.string()));
  config.set("teacher_store", keys);
}

class SweepRun {
 public:
  SweepRun(const RunRequest& request, const Sweep& sweep)
      : request_(request),
        sweep_(sweep),
        folder_(read_as<fs::path>(*request.config.find("output"))),
        table_(sweep) {}

  RunResult run() {
    const ProcessGroup& group = request_.group;
    const LaunchMarks launch = gather_launch_marks(group);
    if (group.is_leader()) {
      prepare(launch);
    }
    group.wait_for_all();
    for (const auto& [index, variant] : std::views::enumerate(sweep_.variants)) {
      // A signal may have come while the variant before was writing its results.
      result_.signal = static_cast<int>(std::ranges::max(group.gather(stop_signal())));
      if (result_.signal == 0) {
        restart_log();
        log_info("variant {} of {}: {}", index + 1, sweep_.variants.size(), variant.name);
        run_variant(variant);
        restart_log();
      }
      if (result_.signal != 0) {
        log_info("{} of {} variants are done; the same command resumes the sweep", index,
                 sweep_.variants.size());
        return result_;
      }
    }
    group.wait_for_all();
    return group.is_leader() ? conclude() : RunResult{};
  }

 private:
  RunRequest request_for(const Variant& variant) const {
    RunRequest own = request_;
    own.config = variant.config;
    own.overwrite = false;
    own.config.set("output", tree_of((folder_ / variant.name).string()));
    share_teacher_store(own.config, folder_ / kStoreFolder);
    assign_paths(own.config);
    return own;
  }

  // With --overwrite all the variants go at once, so that no resume can mix old results with new ones.
  void prepare(const LaunchMarks& launch) {
    held_.emplace(folder_);
    const auto has_begun = [&](const Variant& variant) { return fs::exists(folder_ / variant.name); };
    if (is_run_or_checkpoint(folder_) && std::ranges::none_of(sweep_.variants, has_begun)) {
      throw Mistake(
          fmt::format("'{}' holds a single run, and a sweep needs a folder of its own", folder_.string()),
          "use another --output");
    }
    std::vector<RunLayout> discarded;
    if (request_.overwrite && !held_->was_overwritten_by(launch)) {
      std::ranges::transform(sweep_.variants, std::back_inserter(discarded),
                             [&](const Variant& variant) { return RunLayout{folder_ / variant.name}; });
    }
    check_variants(sweep_, [&](const Variant& variant) { check_run(request_for(variant), discarded); });
    held_->claim();
    if (discarded.empty()) {
      return;
    }
    fs::remove(folder_ / kComparisonFile);
    for (const RunLayout& run : discarded) {
      if (fs::exists(run.folder)) {
        RunFolder(run.folder).begin(/*overwrite=*/true);
      }
    }
    held_->note_overwriter(launch);
  }

  void run_variant(const Variant& variant) {
    try {
      const RunResult own = run_experiment(request_for(variant));
      result_.signal = own.signal;
      result_.profiles += own.profiles.empty() ? "" : fmt::format("{}\n{}", variant.name, own.profiles);
      table_.add(variant, own.models);
      if (!own.failure.empty()) {
        failures_.push_back(fmt::format("{}: {}", variant.name, own.failure));
      }
    } catch (const Divergence& divergence) {  // Every process finds it at the same step.
      log_warning(divergence.what());
      table_.add_diverged(variant);
      failures_.push_back(fmt::format("{}: {}", variant.name, split(divergence.what(), '\n').front()));
    }
  }

  // The store holds no result, and may take many gigabytes.
  RunResult conclude() {
    const fs::path file = folder_ / kComparisonFile;
    if (const std::string rows = table_.tsv(); !fs::exists(file) || read_file(file) != rows) {
      write_file_atomically(file, rows);
    }
    remove_atomically(folder_ / kStoreFolder);
    remove_leftovers(folder_);
    log_info("the sweep is in '{}'", folder_.string());
    result_.summary = table_.text();
    result_.failure = fmt::format("{}", fmt::join(failures_, "\n"));
    return result_;
  }

  const RunRequest& request_;
  const Sweep& sweep_;
  fs::path folder_;
  // By the leader, to keep a second sweep out.
  std::optional<RunFolder> held_;
  SweepTable table_;
  std::vector<std::string> failures_;
  RunResult result_;
};

}  // namespace

void check_variants(const Sweep& sweep, const std::function<void(const Variant&)>& check) {
  log_info("checking every variant of the sweep");
  // Under each message, the variants that it holds for.
  NamedList<std::vector<std::string>> faults;
  for (const auto& [index, variant] : std::views::enumerate(sweep.variants)) {
    show_status(fmt::format("checking variant {} of {}", index + 1, sweep.variants.size()));
    try {
      check(variant);
    } catch (const Mistake& mistake) {
      const auto known =
          std::ranges::find_if(faults, [&](const auto& each) { return each.name == mistake.what(); });
      (known != faults.end() ? *known : faults.emplace_back(mistake.what())).value.push_back(variant.name);
    }
  }
  show_status({});
  Mistakes mistakes;
  for (const auto& [message, variants, where] : faults) {
    mistakes.add(Mistake(
        fmt::format("in variant {}{}:\n{}", variants.front(),
                    variants.size() > 1 ? fmt::format(" and {} more", variants.size() - 1) : "", message)));
  }
  mistakes.raise();
}

RunResult run_sweep(const RunRequest& request, const Sweep& sweep) { return SweepRun(request, sweep).run(); }

}  // namespace retort
