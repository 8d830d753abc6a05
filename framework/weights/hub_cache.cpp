#include "weights/hub_cache.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/environment.h"
#include "core/text.h"
#include "weights/download.h"

namespace retort {
namespace {

fs::path path_setting(std::initializer_list<const char*> names, const fs::path& fallback) {
  const std::string value = first_set(names);
  return value.empty() ? fallback : fs::path(value);
}

long seconds_setting(const char* name, long fallback) {
  constexpr int64_t kLongestWait = 36'000;  // libcurl refuses far longer ones.
  return std::clamp<int64_t>(parse_integer(first_set({name})).value_or(fallback), 1, kLongestWait);
}

// Empty if the file cannot be read.
std::string first_word_in(const fs::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

}  // namespace

HubSettings HubSettings::from_environment() {
  const fs::path home =
      path_setting({"HF_HOME"}, path_setting({"XDG_CACHE_HOME"}, "~/.cache") / "huggingface");
  HubSettings settings;
  settings.cache =
      expand_path(path_setting({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub").string());

  settings.endpoint = path_setting({"HF_ENDPOINT"}, "https://huggingface.co").string();
  settings.endpoint.erase(settings.endpoint.find_last_not_of('/') + 1);

  settings.token = first_set({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  std::erase_if(settings.token, [](unsigned char letter) { return letter <= ' '; });
  if (settings.token.empty()) {
    settings.token = first_word_in(expand_path(path_setting({"HF_TOKEN_PATH"}, home / "token").string()));
  }

  const std::string offline = first_set({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"});
  settings.offline = offline == "1" || parse_switch(offline).value_or(false);
  settings.seconds_to_answer = seconds_setting("HF_HUB_ETAG_TIMEOUT", settings.seconds_to_answer);
  settings.seconds_of_stall = seconds_setting("HF_HUB_DOWNLOAD_TIMEOUT", settings.seconds_of_stall);
  return settings;
}

HubCache::HubCache(const fs::path& root, const std::string& owner, const std::string& name)
    : folder_(root / fmt::format("models--{}--{}", owner, name)),
      locks_(root / ".locks" / folder_.filename()) {}

void HubCache::link(const std::string& commit, const std::string& name, const std::string& tag) const {
  const fs::path place = file(commit, name);
  create_parent_folders(place);
  std::error_code error;
  fs::create_symlink(blob(tag).lexically_relative(place.parent_path()), place, error);
  if (error && error != std::errc::file_exists) {
    throw Failure(fmt::format("cannot link '{}': {}", place.string(), error.message()));
  }
}

std::string HubCache::commit_of(const std::string& revision) const {
  const std::string commit = is_commit(revision) ? revision : first_word_in(folder_ / "refs" / revision);
  return is_commit(commit) ? commit : "";
}

void HubCache::remember(const std::string& revision, const std::string& commit) const {
  if (commit_of(revision) != commit) {
    create_parent_folders(folder_ / "refs" / revision);
    write_file_atomically(folder_ / "refs" / revision, commit);
  }
}

bool is_hexadecimal(const std::string& text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace retort
