#include "weights/weights_source.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "config/keys.h"
#include "core/dotted_names.h"
#include "core/random.h"
#include "core/text.h"
#include "weights/download.h"
#include "weights/file_format.h"
#include "weights/hub.h"
#include "weights/hub_cache.h"
#include "weights/run_weights.h"
#include "weights/shared_bytes.h"
#include "weights/tensor_names.h"
#include "weights/weights_file.h"

namespace retort {
namespace {

bool is_url(const std::string& path) { return path.starts_with("http://") || path.starts_with("https://"); }

// A folder for each URL, since many files are called model.pt.
fs::path cached_place_of(const std::string& url) {
  const std::string name =
      fs::path(url.substr(0, url.find_first_of("?#"))).filename().string().substr(0, 100);
  return cache_directory() / "weights" / fmt::format("{:016x}", RandomKey().child(url).bits()) /
         (name.empty() || name.starts_with('.') ? "weights" : name);
}

// A download that is no weights file, such as a login page, must not be taken for the file from now on.
void discard_unless_weights(const fs::path& file, const std::string& url) {
  try {
    detect_format(map_file(file).view);
  } catch (const Mistake& cause) {
    std::error_code ignored;
    fs::remove(file, ignored);
    throw unreadable(url, cause);
  }
}

fs::path fetch(const std::string& path, const std::string& sha256) {
  if (is_url(path)) {
    fs::path file = cached_place_of(path);
    download(path, file, sha256);
    discard_unless_weights(file, path);
    return file;
  }
  fs::path file = path.starts_with(kHubScheme) ? fetch_hub_weights(path) : fs::path(path);
  check_sha256(file, sha256);
  return file;
}

NamedTensors read_from_run(const WeightsSource& source) {
  RunWeights weights = read_run_weights(source.path, {.model = source.model,
                                                      .best = source.which == "best",
                                                      .ema = source.which == "ema",
                                                      .average = source.average,
                                                      .step = parse_integer(source.which)});
  if (!weights.redesigned_in.empty()) {  // The plain tensors alone must not pass for the trained model.
    weights.plain.merge(weights.adaptations);
  }
  return weights.plain;
}

NamedTensors read_unrenamed(const WeightsSource& source) {
  if (is_run_or_checkpoint(source.path) && source.sha256.empty()) {
    return take_plain_names(read_from_run(source), source.prefix);
  }
  const fs::path file = fetch(source.path, source.sha256);
  if (std::error_code ignored;
      fs::exists(file, ignored) && (!source.model.empty() || !source.which.empty() || source.average > 1)) {
    throw Mistake(
        fmt::format("`model`, `which` and `average` choose from a run, and '{}' is not one", source.path),
        "`prefix` takes one model out of a file");
  }
  return read_weights_file(file, source.prefix);
}

NamedTensors renamed(const NamedTensors& tensors, const std::vector<Renaming>& rules) {
  std::vector<bool> is_used(rules.size());
  NamedTensors result;
  for (const auto& [name, tensor] : tensors) {
    const std::string_view path = name;
    const auto rule =
        std::ranges::find_if(rules, [path](const Renaming& each) { return is_within(path, each.from); });
    if (rule == rules.end()) {
      insert_new(result, name, tensor);
      continue;
    }
    is_used[rule - rules.begin()] = true;
    const size_t rest = rule->from.empty() ? 0 : std::min(rule->from.size() + 1, name.size());
    insert_new(result, join_path(rule->to, name.substr(rest)), tensor);
  }
  for (size_t index = 0; index < rules.size(); ++index) {
    if (!is_used[index]) {
      throw Mistake(fmt::format("`rename` from '{}' matches no tensor", rules[index].from),
                    suggest_path(rules[index].from, names_of(tensors)));
    }
  }
  return result;
}

// `prefix: student.` means the same as `prefix: student`.
void drop_final_dot(std::string& path) { path.erase(path.find_last_not_of('.') + 1); }

}  // namespace

void Renaming::declare(Keys& keys) {
  keys.required("from", from, "leading segments of names in the source; '' for all names");
  keys.required("to", to, "what replaces them");
  drop_final_dot(from);
  drop_final_dot(to);
}

void WeightsSource::declare(Keys& keys) {
  fs::path expanded = path;
  keys.required("path", expanded, "a file, folder, run, URL or hf://owner/name[@revision]; or `random`");
  keys.optional("model", model, "which of a run's models; required if it trained several");
  keys.optional("which", which, "a run's `last` (the default), `best` or `ema` weights, or those of a step");
  keys.optional("average", average, "the mean of that many of a run's last or best checkpoints").at_least(1);
  keys.optional("sha256", sha256, "the checksum that the file must have");
  keys.optional("prefix", prefix, "takes only the tensors under this path, and strips it");
  keys.optional("rename", rename, "changes names after `prefix`; the first rule that fits a name applies");
  keys.optional("modules", modules, "loads only these paths or patterns");
  keys.optional("skip", skip, "leaves out these paths or patterns");
  keys.optional("strict", strict, "whether missing and unexpected tensors among those selected are mistakes");
  path = expanded.string();
  where = keys.where();
  drop_final_dot(prefix);

  keys.check(!path.empty(), "path", "must not be empty");
  keys.check(sha256.empty() || is_hexadecimal(lower_case(sha256), 64), "sha256",
             "must be 64 hexadecimal digits");
  keys.check(
      which.empty() || which == "last" || which == "best" || which == "ema" || parse_integer(which) >= 0,
      "which", "must be last, best, ema or a step");
  for (const char* key :
       {"model", "which", "average", "sha256", "prefix", "rename", "modules", "skip", "strict"}) {
    keys.check(!is_random() || !keys.given(key), key, "has no meaning for random weights");
  }
}

bool WeightsSource::is_local() const {
  return !is_random() && !is_url(path) && !path.starts_with(kHubScheme);
}

std::string WeightsSource::describe() const {
  std::vector<std::string> details{
      model.empty() ? "" : "model " + model, parse_integer(which) ? "step " + which : which,
      average > 1 ? fmt::format("average of {}", average) : "", prefix.empty() ? "" : "prefix " + prefix};
  std::erase(details, "");
  return details.empty() ? path : fmt::format("{} ({})", path, fmt::join(details, ", "));
}

NamedTensors WeightsSource::read() const {
  try {
    return renamed(read_unrenamed(*this), rename);
  } catch (const Mistake& mistake) {
    throw mistake.at(where);
  }
}

}  // namespace retort
