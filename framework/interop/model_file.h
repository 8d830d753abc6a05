#pragma once

#include "config/keys.h"
#include "nn/architecture.h"
#include "weights/zip_archive.h"

namespace retort {

// One of PyTorch's zip archives, all of whose entries lie in one folder.
class ModelArchive {
 public:
  enum class Kind : uint8_t { kTorchScript, kCompiledPackage, kExportedProgram, kOther };

  // A file of any other kind is a Mistake that says what it is, and what to do with it.
  ModelArchive(const fs::path& path, Kind wanted);

  const fs::path& path() const { return path_; }
  const SharedBytes& bytes() const { return bytes_; }
  // The first entry whose name, within the folder, has this start and this end.
  std::optional<SharedBytes> find(std::string_view start, std::string_view end = {}) const;

 private:
  Kind kind() const;

  fs::path path_;
  SharedBytes bytes_;
  std::optional<ZipArchive> zip_;
};

// A model whose code and weights are in a file. The run's config records the file's hash, which ties resumes,
// teacher stores and later scoring to that very file.
class ModelFile : public Architecture {
 public:
  explicit ModelFile(ModelArchive::Kind kind) : kind_(kind) {}

  void declare(Keys& keys) final;
  std::shared_ptr<Module> build(const DataShape& data) final;

 private:
  virtual std::shared_ptr<Module> load(const ModelArchive& archive, const Located<std::string>& output) = 0;

  ModelArchive::Kind kind_;
  Located<fs::path> path_;
  Located<std::string> output_;
  Located<std::string> hash_;
};

}  // namespace retort
