#include "weights/hub.h"

#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "core/log.h"
#include "core/text.h"
#include "weights/download.h"
#include "weights/hub_cache.h"
#include "weights/weights_file.h"

namespace retort {
namespace {

// Safe as one segment of a URL and of a path.
bool is_plain_name(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  return !text.empty() && text.front() != '.' && std::ranges::all_of(text, is_plain);
}

struct Address {
  std::string owner;
  std::string name;
  std::string revision = "main";
  std::vector<std::string> files{kWeightsFileNames.begin(),
                                 kWeightsFileNames.end()};  // The first that exists.
};

Address parse_address(const std::string& text) {
  std::vector<std::string> parts = split(text.substr(kHubScheme.size()), '/');
  Address address;
  if (const size_t at = parts.size() > 1 ? parts[1].find('@') : std::string::npos; at != std::string::npos) {
    address.revision = parts[1].substr(at + 1);
    parts[1].erase(at);
  }
  if (parts.size() < 2 || !std::ranges::all_of(parts, is_plain_name) || !is_plain_name(address.revision)) {
    throw Mistake(fmt::format("'{}' is not of the form hf://owner/name[@revision][/file]", text));
  }
  address.owner = parts[0];
  address.name = parts[1];
  if (parts.size() > 2) {
    address.files = {fmt::format("{}", fmt::join(parts.begin() + 2, parts.end(), "/"))};
  }
  return address;
}

// The hub answered, but will not say what the repository holds.
class Refused : public Mistake {
 public:
  using Mistake::Mistake;
};

class Repository {
 public:
  explicit Repository(const std::string& address) : text_(address), address_(parse_address(address)) {}

  fs::path weights() {
    const std::optional<fs::path> cached = find_cached();
    if (cached && (settings_.offline || is_commit(address_.revision))) {
      return *cached;
    }
    if (settings_.offline) {
      throw Mistake(fmt::format("{} is not in the cache at '{}', and HF_HUB_OFFLINE is set", text_,
                                settings_.cache.string()));
    }
    try {
      return fetch_weights();
    } catch (const Unreachable& error) {
      if (!cached) throw;
      warn_of_cached_copy(error);
    } catch (const Refused& error) {
      if (!cached) throw;
      warn_of_cached_copy(error);
    }
    return *cached;
  }

  // From the commit that the weights come from. Without the hub, the cache is taken to have all that there
  // is.
  std::optional<fs::path> beside_weights(const std::string& name) {
    const fs::path file = weights().replace_filename(name);
    if (!fs::exists(file) && !settings_.offline && !is_cut_off_) {
      try {
        fetch(fs::path(address_.files.front()).replace_filename(name));
      } catch (const Unreachable&) {
        // Cached weights of a named commit need no hub.
        if (!is_commit(address_.revision)) throw;
      }
    }
    return fs::exists(file) ? std::optional(file) : std::nullopt;
  }

 private:
  void warn_of_cached_copy(const std::exception& cause) {
    is_cut_off_ = true;
    log_warning(fmt::format("using the cached copy of {}: {}", text_, cause.what()));
  }

  std::optional<fs::path> find_cached() const {
    const std::string commit = cache_.commit_of(address_.revision);
    for (const std::string& name : address_.files) {
      fs::path file = cache_.file(commit, name);
      const auto is_there = [&](const std::string& sibling) {
        std::error_code ignored;
        return fs::exists(file.parent_path() / sibling, ignored);
      };
      if (!commit.empty() && is_there(file.filename()) && std::ranges::all_of(shard_names(file), is_there)) {
        return file;
      }
    }
    return std::nullopt;
  }

  fs::path fetch_weights() {
    for (const std::string& name : address_.files) {
      if (!fetch(name)) {
        continue;
      }
      fs::path file = cache_.file(commit_, name);
      for (const std::string& shard : shard_names(file)) {
        if (!is_plain_name(shard) || !fetch(fs::path(name).replace_filename(shard))) {
          throw Mistake(fmt::format("{} lacks the shard '{}'", text_, shard));
        }
      }
      // Last, so that a download that breaks off leaves the previous commit usable.
      cache_.remember(address_.revision, commit_);
      return file;
    }
    throw Mistake(fmt::format("{} has no {}", text_, fmt::join(address_.files, " or ")),
                  "name its weights as in hf://owner/name/file.safetensors");
  }

  // False if there is no such file. The first file fixes the commit of all the others.
  bool fetch(const std::string& name) {
    HttpReply reply = ask_about(url_of(name));
    const std::string error = reply.headers["x-error-code"];
    if (reply.status == 404 && (error.empty() || error == "EntryNotFound")) {
      return false;
    }
    check_status(reply);
    const bool is_large_file = reply.headers.contains("x-linked-etag");
    std::string tag = reply.headers[is_large_file ? "x-linked-etag" : "etag"];
    tag.erase(0, tag.starts_with("W/") ? 2 : 0);
    std::erase(tag, '"');
    commit_ = commit_.empty() ? reply.headers["x-repo-commit"] : commit_;
    if (!is_commit(commit_) || !is_plain_name(tag)) {
      throw Unreachable(fmt::format("{} does not answer as a model hub does", settings_.endpoint));
    }
    if (std::error_code ignored; !fs::exists(cache_.file(commit_, name), ignored)) {
      const std::string sha256 = is_large_file && is_hexadecimal(tag, 64) ? tag : "";
      download({url_of(name), settings_.token, settings_.seconds_of_stall}, cache_.blob(tag), sha256,
               cache_.lock_file(tag));
      cache_.link(commit_, name, tag);
    }
    return true;
  }

  // A redirect within the hub, as for a renamed repository, is followed. One to a file store is the answer.
  HttpReply ask_about(std::string url) const {
    const std::string origin = url.substr(0, url.find('/', url.find("//") + 2));
    for (int count = 0; count < kMostRedirects; ++count) {
      HttpReply reply = http_head({url, settings_.token, settings_.seconds_to_answer});
      const std::string& location = reply.headers["location"];
      if (reply.headers.contains("x-linked-etag") ||
          !(location.starts_with('/') || location.starts_with(origin + "/"))) {
        return reply;
      }
      url = location.starts_with('/') ? origin + location : location;
    }
    throw Unreachable(fmt::format("{} redirects too many times", url));
  }

  void check_status(HttpReply& reply) const {
    if (reply.headers["x-error-code"] == "RevisionNotFound") {
      throw Mistake(fmt::format("{} has no revision '{}'", text_, address_.revision));
    }
    if (reply.status == 401 || reply.status == 403 || reply.status == 404) {
      throw Refused(
          fmt::format("{} does not exist, or is private or gated (the hub answered {})", text_, reply.status),
          settings_.token.empty() ? "check the name, or set HF_TOKEN"
                                  : "check the name, and that your token has access");
    }
    if (reply.status >= 400) {
      throw Unreachable(fmt::format("cannot download {}: the hub answered {}", text_, reply.status));
    }
  }

  std::string url_of(const std::string& name) const {
    return fmt::format("{}/{}/{}/resolve/{}/{}", settings_.endpoint, address_.owner, address_.name,
                       commit_.empty() ? address_.revision : commit_, name);
  }

  std::string text_;
  Address address_;
  HubSettings settings_ = HubSettings::from_environment();
  HubCache cache_{settings_.cache, address_.owner, address_.name};
  std::string commit_;
  bool is_cut_off_ = false;
};

}  // namespace

fs::path fetch_hub_weights(const std::string& address) { return Repository(address).weights(); }

std::optional<fs::path> fetch_hub_file_beside(const std::string& address, const std::string& name) {
  return Repository(address).beside_weights(name);
}

}  // namespace retort
