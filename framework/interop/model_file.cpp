#include "interop/model_file.h"

#include "core/hash.h"

namespace retort {
namespace {

using Kind = ModelArchive::Kind;

Mistake wrong_kind(const fs::path& path, Kind found, Kind wanted) {
  const auto mistake = [&](std::string_view what, const std::string& hint) {
    return Mistake(fmt::format("'{}' is {}", path.string(), what), hint);
  };
  switch (found) {
    case Kind::kTorchScript:
      return mistake("a TorchScript file", "use `type: torchscript`");
    case Kind::kCompiledPackage:
      return mistake("an AOTInductor package", "use `type: aot_inductor`");
    case Kind::kExportedProgram:
      return mistake(
          "a torch.export archive that was not compiled",
          "give its program to torch._inductor.aoti_compile_and_package, and use `type: aot_inductor`");
    default:
      return mistake(wanted == Kind::kTorchScript ? "no TorchScript file" : "no AOTInductor package",
                     fmt::format("make one with {}; a file of weights alone goes under `weights`",
                                 wanted == Kind::kTorchScript ? "torch.jit.script(model).save(path)"
                                                              : "torch._inductor.aoti_compile_and_package"));
  }
}

}  // namespace

ModelArchive::ModelArchive(const fs::path& path, Kind wanted) : path_(path), bytes_(map_file(path)) {
  if (bytes_.view.starts_with("PK\3\4")) {
    zip_.emplace(path);
  }
  if (kind() != wanted) {
    throw wrong_kind(path, kind(), wanted);
  }
}

std::optional<SharedBytes> ModelArchive::find(std::string_view start, std::string_view end) const {
  for (const std::string& name : zip_ ? zip_->names() : std::vector<std::string>()) {
    if (std::string_view(name).substr(name.find('/') + 1).starts_with(start) && name.ends_with(end)) {
      return zip_->view(name);
    }
  }
  return std::nullopt;
}

Kind ModelArchive::kind() const {
  if (find("constants.pkl")) {
    return Kind::kTorchScript;
  }
  if (find("data/aotinductor/", ".json")) {
    return Kind::kCompiledPackage;
  }
  return find("models/", ".json") || find("", "serialized_exported_program.json") ? Kind::kExportedProgram
                                                                                  : Kind::kOther;
}

void ModelFile::declare(Keys& keys) {
  keys.required("path", path_, "the file; it is code, so use only one that you trust");
  keys.optional("output", output_, "which of several outputs is the model's; `logits`, or else the first");
  keys.optional("file_hash", hash_, "refuses any other file; a run's config records it");
}

std::shared_ptr<Module> ModelFile::build(const DataShape& /*data*/) {
  try {
    const ModelArchive archive(path_.value, kind_);
    const std::string hash = hash_text(hash_bytes(archive.bytes().view));
    if (!hash_.value.empty() && hash_.value != hash) {
      throw Mistake(hash_.where,
                    fmt::format("'{}' is not the file that this hash was taken of", path_.value.string()),
                    "set `path` to that file, or `file_hash` to null");
    }
    hash_.value = hash;
    return load(archive, output_);
  } catch (const Mistake& mistake) {
    throw mistake.at(path_.where);
  }
}

}  // namespace retort
