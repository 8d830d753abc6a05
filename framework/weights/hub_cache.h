#pragma once

#include <string>

#include "core/files.h"

namespace retort {

// The environment variables and token file of Python's huggingface_hub.
struct HubSettings {
  std::string endpoint;
  std::string token;
  fs::path cache;
  bool offline = false;
  long seconds_to_answer = 10;
  long seconds_of_stall = 30;

  static HubSettings from_environment();
};

// One repository's part of huggingface_hub's cache. Files are stored once, named by their entity tags,
// and linked into a folder for each commit.
class HubCache {
 public:
  HubCache(const fs::path& root, const std::string& owner, const std::string& name);

  fs::path blob(const std::string& tag) const { return folder_ / "blobs" / tag; }
  fs::path lock_file(const std::string& tag) const { return locks_ / (tag + ".lock"); }
  fs::path file(const std::string& commit, const std::string& name) const {
    return folder_ / "snapshots" / commit / name;
  }
  void link(const std::string& commit, const std::string& name, const std::string& tag) const;

  // The commit that a branch or tag last pointed to, or "". A commit stands for itself.
  std::string commit_of(const std::string& revision) const;
  void remember(const std::string& revision, const std::string& commit) const;

 private:
  fs::path folder_;
  fs::path locks_;
};

bool is_hexadecimal(const std::string& text, size_t digits);
inline bool is_commit(const std::string& revision) { return is_hexadecimal(revision, 40); }

}  // namespace retort
