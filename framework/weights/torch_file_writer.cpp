#include <caffe2/serialize/inline_container.h>
#include <spdlog/fmt/fmt.h>

#include "weights/tensor_bytes.h"
#include "weights/torch_file.h"

// LibTorch's own pickler tags each dict with a function that weights_only=True refuses, so the few
// instructions that a state dict needs are written here. Python's pickletools explains them.

namespace retort {
namespace {

template <class T>
std::string raw(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

std::string pickled(int64_t integer) { return "\x8a\x08" + raw(integer); }

std::string pickled(const std::string& text) { return "X" + raw(static_cast<uint32_t>(text.size())) + text; }

std::string pickled(const std::vector<int64_t>& integers) {
  std::string tuple = "(";
  for (const int64_t integer : integers) {
    tuple += pickled(integer);
  }
  return tuple + "t";
}

// _rebuild_tensor_v2(storage, 0, shape, strides, False, OrderedDict())
std::string pickled(const at::Tensor& tensor, const std::string& storage_key) {
  const TensorLayout layout = contiguous_layout(tensor.scalar_type(), tensor.sizes().vec());
  const std::string storage =
      fmt::format("({}ctorch\n{}\n{}{}{}tQ", pickled("storage"), element_type(layout.type).in_pickle,
                  pickled(storage_key), pickled("cpu"), pickled(tensor.numel()));
  return "ctorch._utils\n_rebuild_tensor_v2\n(" + storage + pickled(layout.offset) + pickled(layout.shape) +
         pickled(layout.strides) + "\x89" + "ccollections\nOrderedDict\n)RtR";
}

}  // namespace

void write_torch_file(const fs::path& path, const NamedTensors& tensors) {
  std::string bytes;
  caffe2::serialize::PyTorchStreamWriter archive([&](const void* data, size_t size) {
    bytes.append(static_cast<const char*>(data), size);
    return size;
  });
  const auto add = [&](const std::string& name, std::string_view content) {
    archive.writeRecord(name, content.data(), content.size());
  };

  std::string pickle = "\x80\x02}(";
  std::map<TensorIdentity, std::string> storage_keys;
  for (const auto& [name, tensor] : tensors) {
    const auto [entry, is_new] =
        storage_keys.emplace(identity_of(tensor), std::to_string(storage_keys.size()));
    pickle += pickled(name) + pickled(tensor, entry->second);
    if (is_new) {
      add("data/" + entry->second, bytes_of(tensor).view);
    }
  }
  add("data.pkl", pickle + "u.");
  add("byteorder", "little");
  archive.writeEndOfFile();
  write_file_atomically(path, bytes);
}

}  // namespace retort
