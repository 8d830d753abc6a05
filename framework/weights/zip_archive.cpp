#include "weights/zip_archive.h"

#define ZLIB_CONST
#include <spdlog/fmt/fmt.h>
#include <zlib.h>

#include <algorithm>
#include <ranges>

#include "core/text.h"

namespace retort {
namespace {

constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;
constexpr uint16_t kZip64Field = 1;
constexpr uint32_t kSeeZip64Field = 0xFFFFFFFF;
constexpr size_t kShortestEndRecord = 22;
constexpr size_t kLongestEndRecord = kShortestEndRecord + 0xFFFF;
constexpr size_t kZip64LocatorSize = 20;
constexpr size_t kInflateStep = 1U << 20U;

void expect_signature(ByteReader& reader, std::string_view signature) {
  if (reader.take(signature.size()) != signature) {
    throw Mistake("its zip directory is damaged");
  }
}

struct Directory {
  uint64_t entries;
  uint64_t offset;
};

Directory find_directory(std::string_view file) {
  const size_t tail = file.size() - std::min(file.size(), kLongestEndRecord);
  const size_t found = file.substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos || tail + found + kShortestEndRecord > file.size()) {
    throw Mistake(file.starts_with("PK") ? "it is truncated: the zip directory at its end is missing"
                                         : "it is not a zip archive");
  }
  const size_t end = tail + found;
  if (end < kZip64LocatorSize || !file.substr(end - kZip64LocatorSize).starts_with("PK\6\7")) {
    return {ByteReader(file, end + 10).number<uint16_t>(), ByteReader(file, end + 16).number<uint32_t>()};
  }
  ByteReader record(file, ByteReader(file, end - kZip64LocatorSize + 8).number<uint64_t>());
  expect_signature(record, "PK\6\6");
  record.take(28);
  const auto entries = record.number<uint64_t>();
  record.take(8);
  return {entries, record.number<uint64_t>()};
}

// Memory grows with what really comes out, whatever size is claimed.
std::string inflated(std::string_view packed, uint64_t size) {
  z_stream stream{};
  int status = inflateInit2(&stream, -MAX_WBITS);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  std::string bytes;
  while (status == Z_OK && stream.total_out <= size) {
    stream.next_in = reinterpret_cast<const Bytef*>(packed.data() + stream.total_in);
    stream.avail_in = std::min<size_t>(packed.size() - stream.total_in, kInflateStep);
    stream.avail_out = std::min<size_t>(size - stream.total_out, kInflateStep) + 1;
    bytes.resize(stream.total_out + stream.avail_out);
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data() + stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  bytes.resize(stream.total_out);
  return bytes;
}

}  // namespace

ZipArchive::ZipArchive(const fs::path& path) : path_(path), file_(map_file(path)) {
  naming_file(path_, [&] {
    const Directory directory = find_directory(file_.view);
    ByteReader reader(file_.view, directory.offset);
    for (uint64_t index = 0; index < directory.entries; ++index) {
      read_directory_entry(reader);
    }
  });
}

void ZipArchive::read_directory_entry(ByteReader& directory) {
  expect_signature(directory, "PK\1\2");
  directory.take(6);  // Versions and flags.
  Entry entry;
  entry.method = directory.number<uint16_t>();
  directory.take(4);  // Time and date.
  entry.checksum = directory.number<uint32_t>();
  entry.packed_size = directory.number<uint32_t>();
  entry.size = directory.number<uint32_t>();
  const auto name_size = directory.number<uint16_t>();
  const auto fields_size = directory.number<uint16_t>();
  const auto comment_size = directory.number<uint16_t>();
  directory.take(8);  // Disk and attributes.
  entry.header_offset = directory.number<uint32_t>();
  const std::string name(directory.take(name_size));
  for (ByteReader fields(directory.take(fields_size)); !fields.at_end();) {
    const auto kind = fields.number<uint16_t>();
    ByteReader field(fields.take(fields.number<uint16_t>()));
    for (uint64_t* value : {&entry.size, &entry.packed_size, &entry.header_offset}) {
      if (kind == kZip64Field && *value == kSeeZip64Field) {
        *value = field.number<uint64_t>();
      }
    }
  }
  directory.take(comment_size);
  entries_[name] = entry;
}

std::vector<std::string> ZipArchive::names() const {
  const auto keys = std::views::keys(entries_);
  return {keys.begin(), keys.end()};
}

const ZipArchive::Entry& ZipArchive::entry_named(const std::string& name) const {
  if (!contains(name)) {
    throw unreadable(path_, Mistake(fmt::format("it has no entry '{}'", name), suggest(name, names())));
  }
  return entries_.at(name);
}

uint64_t ZipArchive::size_of(const std::string& name) const { return entry_named(name).size; }

SharedBytes ZipArchive::view(const std::string& name) const {
  const Entry& entry = entry_named(name);
  return naming_file(path_, [&] {
    ByteReader header(file_.view, entry.header_offset);
    expect_signature(header, "PK\3\4");
    header.take(22);
    const auto name_size = header.number<uint16_t>();
    header.take(name_size + header.number<uint16_t>());
    SharedBytes bytes = file_.slice(header.position(), entry.packed_size);
    if (entry.method == kDeflated) {
      bytes = share(inflated(bytes.view, entry.size));
    } else if (entry.method != kStored) {
      throw Mistake(fmt::format("'{}' is compressed by a method other than deflate", name));
    }
    // PyTorch can be told to leave checksums out, and then writes 0.
    const auto* data = reinterpret_cast<const Bytef*>(bytes.view.data());
    if (bytes.view.size() != entry.size ||
        (entry.checksum != 0 && entry.checksum != crc32_z(0, data, entry.size))) {
      throw Mistake(fmt::format("it is damaged: '{}' does not match its size and checksum", name));
    }
    return bytes;
  });
}

}  // namespace retort
