#include "tests/support/lab.h"

#include "core/dotted_names.h"
#include "core/random.h"
#include "core/text.h"
#include "weights/checkpoint.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

constexpr const char* kBase = R"(log_every: 1
checkpoint: {keep_last: 100}
datasets:
  train: {type: tensors, path: train.safetensors}
  val: {type: tensors, path: val.safetensors}
models:
  teacher: {type: convnet, channels: [6, 8], dropout: 0.3, weights: random}
  student: {type: convnet, channels: [4, 8]}
stages:
  - name: distil
    epochs: 2
    train: {dataset: train, batch_size: 8}
    validate: {dataset: val}
    losses:
      labels: {type: cross_entropy, input: student}
      soft: {type: kd, input: student, target: teacher, temperature: 2, weight: 0.1}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 1e-3}
)";

// Noise, with a faint pattern for each class.
NamedTensors draw_samples(int64_t count) {
  const at::Tensor patterns = at::randn({4, 1, 8, 8}, RandomKey(0).generator());
  const at::Tensor labels = at::arange(count).remainder(4);
  return {
      {"inputs", patterns.index({labels}) * 0.6 + at::randn({count, 1, 8, 8}, RandomKey(count).generator())},
      {"labels", labels}};
}

Words words_of(const std::string& line) {
  Words words = split(line, ' ');
  std::erase(words, "");
  return words;
}

std::vector<Json> timeless_records(const std::string& run) {
  std::vector<Json> records;
  for (const std::string& line : split(read_file(fs::path(run) / "metrics.jsonl"), '\n')) {
    if (!line.empty()) {
      records.push_back(Json::parse(line));
      records.back().erase("samples_per_second");
    }
  }
  return records;
}

std::string train_line(const std::string& line) {
  return fmt::format("train {} {} {}", line.contains("--config") ? "" : "--config exp.yaml",
                     line.contains("--output") ? "" : "--output run", line);
}

}  // namespace

Lab::Lab(Runner runner) : runner_(runner) {
  fs::current_path(folder.path());
  write_samples("train.safetensors", draw_samples(50));
  write_samples("val.safetensors", draw_samples(21));
  folder.write("base.yaml", kBase);
  configure("");
}

Lab::~Lab() { fs::current_path(first_directory_); }

void Lab::configure(const std::string& yaml) const {
  folder.write("exp.yaml", "extends: base.yaml\n" + yaml);
}

void Lab::write_samples(const std::string& file, const NamedTensors& tensors) {
  write_safetensors(file, tensors);
}

Ending Lab::retort(const std::string& line) const {
  if (runner_ == nullptr) {
    Words words = words_of(line);
    words.insert(words.begin(), RETORT_BIN_DIR "/retort");
    return Process(words).wait();
  }
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  const int status = runner_(words_of(line));
  return {status, ::testing::internal::GetCapturedStdout(), ::testing::internal::GetCapturedStderr()};
}

Ending Lab::train(const std::string& line) const { return retort(train_line(line)); }

Words Lab::train_command(const std::string& line) {
  Words words = words_of(train_line(line));
  words.front() = RETORT_BIN_DIR "/train";
  return words;
}

std::string Lab::succeeds(const std::string& train_line) const {
  const Ending ending = train(train_line);
  EXPECT_EQ(ending.status, 0) << ending.err;
  return ending.err;
}

std::string Lab::refused(const std::string& train_line) const {
  const Ending ending = train(train_line);
  EXPECT_EQ(ending.status, 2) << ending.err;
  return ending.err;
}

std::vector<Json> Lab::records(const std::string& event, const std::string& run) {
  std::vector<Json> records = timeless_records(run);
  std::erase_if(records, [&](const Json& record) { return record.at("event") != event; });
  return records;
}

NamedTensors Lab::weights(const std::string& name, const std::string& run) {
  return read_safetensors(fs::path(run) / "weights" / (name + ".safetensors"));
}

NamedTensors Lab::saved(int64_t step, const std::string& prefix, const std::string& run) {
  const NamedTensors state = Checkpoint(fs::path(run) / "checkpoints" / checkpoint_name(step)).state();
  return prefix.empty() ? state : strip_prefix(state, prefix);
}

std::vector<int64_t> Lab::checkpoint_steps(const std::string& run) {
  std::vector<int64_t> steps;
  for (const Checkpoint& checkpoint : list_checkpoints(fs::path(run) / "checkpoints")) {
    steps.push_back(checkpoint.info().step);
  }
  return steps;
}

void Lab::expect_same_run(const std::string& left, const std::string& right) {
  EXPECT_EQ(timeless_records(left), timeless_records(right));
  const int64_t last = checkpoint_steps(left).back();
  EXPECT_EQ(differing(saved(last, "", left), saved(last, "", right)), Words{});
  for (const auto& file : fs::directory_iterator(fs::path(left) / "weights")) {
    EXPECT_TRUE(read_file(file) == read_file(fs::path(right) / "weights" / file.path().filename())) << file;
  }
  EXPECT_EQ(read_file(fs::path(left) / "summary.txt"), read_file(fs::path(right) / "summary.txt"));
}

Words differing(const NamedTensors& left, const NamedTensors& right, const std::string& prefix,
                double tolerance) {
  NamedTensors all = left;
  all.insert(right.begin(), right.end());
  std::erase_if(all, [&](const auto& entry) { return !is_within(entry.first, prefix); });
  EXPECT_FALSE(all.empty()) << "there is nothing to compare under '" << prefix << "'";
  Words names;
  for (const auto& [name, tensor] : all) {
    const bool is_same = left.contains(name) && right.contains(name) &&
                         (at::equal(left.at(name), right.at(name)) ||
                          (tolerance > 0 && is_close(left.at(name), right.at(name), tolerance)));
    if (!is_same) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace retort::testing
