#include "tests/support/scratch.h"

#include <cstdlib>

namespace retort::testing {

Scratch::Scratch() {
  std::string pattern = (fs::temp_directory_path() / "retort-test-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw Failure("cannot make a scratch folder");
  }
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const fs::path& name, std::string_view content) const {
  const fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  fs::remove(file);
  append_to_file(file, content);
  return file;
}

}  // namespace retort::testing
