#include "data/sources/image_list.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "config/keys.h"
#include "data/formats/table_labels.h"
#include "data/images/folder_walk.h"

namespace retort {
namespace {

// Lists in Caffe's style have no header, and a space before each index.
void split_off_index(TableRow& row) {
  const std::string line = row.fields.front();
  const size_t space = line.find_last_not_of("0123456789");
  if (row.fields.size() == 1 && space != std::string::npos && line[space] == ' ') {
    row.fields = {line.substr(0, line.find_last_not_of(' ', space) + 1), line.substr(space + 1)};
  }
}

TableRow with_index_split_off(TableRow row) {
  split_off_index(row);
  return row;
}

// Windows writes paths with backslashes.
std::string with_slashes(std::string_view path) {
  std::string changed(path);
  std::ranges::replace(changed, '\\', '/');
  return changed;
}

// Other columns may well hold the labels, so a table with some is not taken for unlabelled unless it is said.
std::optional<size_t> label_column(const TableFile& table, const ImageColumns& columns, bool wants_labels) {
  const TableRow first = table.has_header() ? table.first_row() : with_index_split_off(table.first_row());
  const std::optional<size_t> column =
      !table.has_header() && first.fields.size() == 2 ? 1 : table.column(columns.label);
  if (column || first.fields.size() == 1 || !wants_labels) {
    return column;
  }
  if (!table.has_header()) {
    throw table.mistake_at(first,
                           fmt::format("any of these {} columns could be the labels", first.fields.size()),
                           fmt::format("add a header that names '{}' and '{}'", columns.path, columns.label));
  }
  throw table.mistake_at(
      first, fmt::format("there is no column '{}' among: {}", columns.label, fmt::join(first.fields, ", ")),
      "name it with `columns: {label: ...}`, or set `labels: false`");
}

}  // namespace

void ImageColumns::declare(Keys& keys) {
  keys.optional("path", path, "the column of file names");
  keys.optional("label", label, "the column of class indices or names");
}

void ImageList::declare(Keys& keys) {
  keys.required("path", table_, "a CSV or TSV file with a row for each image");
  keys.optional("root", root_, "where the table's paths start; its own folder by default");
  keys.optional("columns", columns_, "the header's names, if they are not `path` and `label`");
  keys.optional("numbers_are_names", numbers_are_names_,
                "reads labels such as 7 as names, and not as indices");
  ImageDataset::declare(keys);
}

Listing ImageList::read_table(const fs::path& root) const {
  const auto names_an_image = [&](const TableRow& row) {
    const std::string name = with_slashes(with_index_split_off(row)[0]);
    std::error_code missing;
    return has_image_extension(name) || fs::is_regular_file(root / name, missing);
  };
  TableFile table(
      table_.value, columns_.path, names_an_image,
      "start the table with `path,label`, or name its columns with `columns: {path: ..., label: ...}`");
  const size_t paths_at = table.column(columns_.path).value_or(0);
  const std::optional<size_t> labels_at = label_column(table, columns_, wants_labels());

  Listing listing;
  listing.source = table_.value;
  listing.root = root;
  LabelColumn labels(table, numbers_are_names_);
  for (TableRow row; table.next(row);) {
    if (!table.has_header() && table.first_row().width == 1) {
      split_off_index(row);
    }
    if (row[paths_at].empty()) {
      throw table.mistake_at(row, "this row has no path");
    }
    listing.paths.add(with_slashes(row[paths_at]));
    listing.lines.push_back(static_cast<int32_t>(row.line));
    if (labels_at && (wants_labels() || !row[*labels_at].empty())) {
      labels.add(row, row[*labels_at]);
    }
  }
  if (listing.lines.empty()) {
    throw table.mistake_at(table.first_row(), "there are no rows below this header");
  }
  if (ClassLabels classes = std::move(labels).finish(); classes.num_classes > 0) {
    listing.labels = wants_labels() ? std::move(classes.labels) : std::vector<int32_t>();
    listing.class_names = std::move(classes.names);
    listing.num_classes = classes.num_classes;
  }
  return listing;
}

Listing ImageList::list() const {
  try {
    if (root_ && !fs::exists(*root_)) {
      throw missing_path(*root_);
    }
    return read_table(root_.value_or(table_.value.parent_path()));
  } catch (const Mistake& mistake) {
    throw mistake.at(table_.where);
  }
}

}  // namespace retort
