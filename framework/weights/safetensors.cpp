#include "weights/safetensors.h"

#include <nlohmann/json.hpp>
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "weights/file_format.h"
#include "weights/tensor_bytes.h"

namespace retort {
namespace {

using Json = nlohmann::json;

constexpr uint64_t kLargestHeader = 100'000'000;  // The format's own limit.
constexpr const char* kMetadata = "__metadata__";

std::vector<int64_t> counts_in(const Json& entry, const char* field) {
  const auto list = entry.find(field);
  if (list == entry.end() || !list->is_array() || !std::ranges::all_of(*list, &Json::is_number_unsigned)) {
    throw Mistake(fmt::format("its header is damaged: a tensor has no valid '{}'", field));
  }
  return list->get<std::vector<int64_t>>();
}

Json parse_header(std::string_view text) {
  if (text.size() > kLargestHeader) {
    throw Mistake(fmt::format("its header is larger than the limit of {} bytes", kLargestHeader));
  }
  const auto refuse_nesting = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth <= 3 ? true : throw Mistake("its header is damaged: it is nested too deeply");
  };
  Json header = Json::parse(text, refuse_nesting, /*allow_exceptions=*/false);
  if (!header.is_object()) {
    throw Mistake("its header is damaged: it is not valid JSON");
  }
  header.erase(kMetadata);
  return header;
}

NamedTensors parse(const SharedBytes& file) {
  if (detect_format(file.view) != FileFormat::kSafetensors) {
    throw Mistake("it is not a safetensors file");
  }
  ByteReader reader(file.view);
  const Json header = parse_header(reader.take(reader.number<uint64_t>()));
  std::multimap<std::vector<int64_t>, std::string> names_by_range;
  for (const auto& [name, entry] : header.items()) {
    names_by_range.emplace(counts_in(entry, "data_offsets"), name);
  }

  NamedTensors tensors;
  const uint64_t start = reader.position();
  for (const auto& [range, name] : names_by_range) {
    const Json& entry = header.at(name);
    if (range.size() != 2 || !std::cmp_equal(range[0], reader.position() - start) || range[1] < range[0] ||
        !entry.contains("dtype") || !entry.at("dtype").is_string()) {
      throw Mistake(fmt::format("its header is damaged: '{}' has no type, or is out of place", name));
    }
    const auto type = element_type_named(entry.at("dtype").get<std::string>(), &ElementType::in_safetensors);
    const SharedBytes bytes{reader.take(range[1] - range[0]), file.owner};
    tensors[name] = view_as_tensor(bytes, contiguous_layout(type, counts_in(entry, "shape")));
    if (tensors[name].nbytes() != bytes.view.size()) {
      throw Mistake(fmt::format("its header is damaged: the shape of '{}' does not match its size", name));
    }
  }
  if (!reader.at_end()) {
    throw Mistake("it is damaged: it has bytes that belong to no tensor");
  }
  return tensors;
}

std::vector<SharedBytes> pieces_of(const NamedTensors& tensors) {
  // With the widest elements first, every tensor is aligned.
  std::vector<std::pair<std::string, at::Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater{},
                           [](const auto& entry) { return entry.second.itemsize(); });

  Json header = {{kMetadata, {{"format", "pt"}}}};
  std::vector<SharedBytes> pieces(1);
  size_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    header[name] = {{"dtype", element_type(tensor.scalar_type()).in_safetensors},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
    pieces.push_back(bytes_of(tensor));
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  const uint64_t size = (text.size() + 7) / 8 * 8;
  text.resize(size, ' ');
  pieces.front() = share(std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + text);
  return pieces;
}

}  // namespace

NamedTensors read_safetensors(const fs::path& path) {
  const SharedBytes file = map_file(path);
  return naming_file(path, [&] { return parse(file); });
}

void write_safetensors(const fs::path& path, const NamedTensors& tensors) {
  const std::vector<SharedBytes> pieces = pieces_of(tensors);
  std::vector<std::string_view> views(pieces.size());
  std::ranges::transform(pieces, views.begin(), &SharedBytes::view);
  write_file_atomically(path, views);
}

std::string encode_safetensors(const NamedTensors& tensors) {
  const std::vector<SharedBytes> pieces = pieces_of(tensors);
  size_t size = 0;
  for (const SharedBytes& piece : pieces) {
    size += piece.view.size();
  }
  std::string bytes;
  bytes.reserve(size);
  for (const SharedBytes& piece : pieces) {
    bytes += piece.view;
  }
  return bytes;
}

}  // namespace retort
