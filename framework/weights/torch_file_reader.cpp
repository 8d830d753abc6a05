#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <functional>

#include "weights/file_format.h"
#include "weights/state_dict.h"
#include "weights/tensor_bytes.h"
#include "weights/tensor_names.h"
#include "weights/torch_file.h"
#include "weights/zip_archive.h"

namespace retort {
namespace {

using Kind = PickleValue::Kind;
using StorageReader = std::function<SharedBytes(std::string_view key)>;

constexpr std::string_view kLegacyMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

// Tied and expanded tensors, and compression, let a file stand for more than its size, but not without end.
class ExpansionLimit {
 public:
  explicit ExpansionLimit(uint64_t file_size) : left_(256'000'000 + 64 * file_size) {}

  void spend(uint64_t bytes) {
    if (bytes > left_) {
      throw Mistake("it claims far more data than a file of its size can hold");
    }
    left_ -= bytes;
  }

 private:
  uint64_t left_;
};

// A storage is referred to as ("storage", type, key, device, elements), and in the older format a view of it.
at::ScalarType storage_type(const PickleValue& storage) {
  return element_type_named(storage.argument(1).text, &ElementType::in_pickle);
}

SharedBytes take_elements(ByteReader& reader, uint64_t count, at::ScalarType type,
                          const SharedBytes& source) {
  const uint64_t size = std::min(count, uint64_t{1} << 56U) * c10::elementSize(type);
  return {reader.take(size), source.owner};
}

std::vector<int64_t> integers_in(const PickleValue& sequence) {
  std::vector<int64_t> integers(sequence.as_sequence().size());
  std::ranges::transform(sequence.items, integers.begin(), &PickleValue::as_integer);
  return integers;
}

class TensorBuilder {
 public:
  TensorBuilder(StorageReader read_storage, ExpansionLimit& limit)
      : read_storage_(std::move(read_storage)), limit_(limit) {}

  NamedTensors build_state_dict(const Pickle& pickle, const std::string& prefix) {
    NamedTensors tensors;
    for (const auto& [name, value] : find_state_dict(pickle.root(), prefix)) {
      const bool is_parameter =
          value->callee().starts_with("_rebuild_parameter") || value->callee() == "Parameter";
      const PickleValue& data = is_parameter ? value->argument(0) : *value;
      const bool is_subclass = data.callee().starts_with("_rebuild_from_type");
      const std::string_view function = is_subclass ? data.argument(0).text : data.callee();
      if (function != "_rebuild_tensor_v2" && function != "_rebuild_tensor") {
        throw Mistake(fmt::format("'{}' is sparse, quantized or of a type that is not supported ({:.80})",
                                  name, function));
      }
      insert_new(tensors, name, build(is_subclass ? data.argument(2) : *data.arguments));
    }
    return tensors;
  }

 private:
  // The arguments are (storage, offset, shape, strides, requires_grad, hooks, flags).
  at::Tensor build(const PickleValue& arguments) {
    if (arguments.items.size() > 6 && !arguments.at(6).items.empty()) {
      throw Mistake("it has a lazily negated or conjugated tensor, which is not supported");
    }
    const PickleValue& storage = arguments.at(0);
    const TensorLayout layout{storage_type(storage), integers_in(arguments.at(2)),
                              integers_in(arguments.at(3)), arguments.at(1).as_integer()};
    at::Tensor tensor = view_as_tensor(bytes_in(storage), layout);
    limit_.spend(tensor.nbytes());
    return tensor;
  }

  SharedBytes bytes_in(const PickleValue& storage) {
    const std::string_view key = storage.argument(2).as_text();
    if (!storages_.contains(key)) {
      storages_[key] = read_storage_(key).aligned_to(sizeof(double));
    }
    const SharedBytes& whole = storages_[key];
    if (storage.arguments->items.size() <= 5 || storage.argument(5).items.empty()) {
      return whole;
    }
    const PickleValue& view = storage.argument(5);  // (key, offset, elements)
    ByteReader reader(whole.view);
    take_elements(reader, view.at(1).as_integer(), storage_type(storage), whole);
    return take_elements(reader, view.at(2).as_integer(), storage_type(storage), whole);
  }

  StorageReader read_storage_;
  ExpansionLimit& limit_;
  std::map<std::string_view, SharedBytes> storages_;
};

NamedTensors read_zip(const fs::path& path, const std::string& prefix, ExpansionLimit& limit) {
  const ZipArchive archive(path);
  const std::vector<std::string> names = archive.names();
  const auto pickle_name =
      std::ranges::find_if(names, [](auto& name) { return name.ends_with("/data.pkl"); });
  if (pickle_name == names.end()) {
    throw Mistake("it is a zip archive that torch.save did not write");
  }
  const std::string folder = pickle_name->substr(0, pickle_name->rfind('/') + 1);
  const auto read_entry = [&](const std::string& name) {
    limit.spend(archive.size_of(folder + name));
    return archive.view(folder + name);
  };
  if (archive.contains(folder + "constants.pkl")) {
    throw Mistake("it is a TorchScript archive, not a state dict",
                  "save its weights with torch.save(torch.jit.load(path).state_dict(), new_path), or run its "
                  "code as a model of `type: torchscript`");
  }
  if (archive.contains(folder + "byteorder") && read_entry("byteorder").view != "little") {
    throw Mistake("it was saved on a big-endian machine");
  }
  const SharedBytes bytes = read_entry("data.pkl");
  ByteReader reader(bytes.view);
  TensorBuilder builder([&](std::string_view key) { return read_entry(fmt::format("data/{}", key)); }, limit);
  return builder.build_state_dict(Pickle(reader), prefix);
}

// Five pickles (a magic number, a version, system facts, the object, storage keys), and then the storages.
NamedTensors read_legacy(const SharedBytes& file, const std::string& prefix, ExpansionLimit& limit) {
  ByteReader reader(file.view);
  if (Pickle(reader).root().text != kLegacyMagic) {
    throw Mistake("it is a pickle that torch.save did not write");
  }
  const Pickle version(reader);
  const Pickle system(reader);
  const Pickle saved(reader);
  const Pickle keys(reader);

  std::map<std::string_view, at::ScalarType> types;
  for (const PickleValue& value : saved.all_values()) {
    if (value.kind == Kind::kPersistent && value.argument(0).text == "storage") {
      types[value.argument(2).as_text()] = storage_type(value);
    }
  }
  std::map<std::string_view, SharedBytes> storages;
  for (const PickleValue* key : keys.root().as_sequence()) {
    if (!types.contains(key->text)) {
      throw Mistake("it is damaged: it lists a storage that nothing uses");
    }
    storages[key->text] = take_elements(reader, reader.number<uint64_t>(), types[key->text], file);
  }
  return TensorBuilder([&](std::string_view key) { return storages[key]; }, limit)
      .build_state_dict(saved, prefix);
}

}  // namespace

NamedTensors read_torch_file(const fs::path& path, const std::string& prefix) {
  const SharedBytes file = map_file(path);
  ExpansionLimit limit(file.view.size());
  return naming_file(path, [&] {
    return detect_format(file.view) == FileFormat::kTorchZip ? read_zip(path, prefix, limit)
                                                             : read_legacy(file, prefix, limit);
  });
}

}  // namespace retort
