#pragma once

#include <memory>
#include <optional>
#include <string>

#include "transfer/input_stream.h"
#include "transfer/options.h"
#include "winnow/import.h"
#include "winnow/options.h"

namespace winnow::transfer {

struct OpenedVectors {
  std::unique_ptr<VectorSource> source;
  bool has_datasets = false;
  std::string distance = {};          // As the file names it, if it does.
  std::optional<Metric> metric = {};  // That, if it is one of ours.
};

// Reads only the header. The rest is streamed. `dataset` is that of an HDF5 file.
Result<OpenedVectors> OpenVectors(InputStream input, std::optional<Format> format,
                                  const std::string& dataset);

// A file of vectors as the user named it, gzipped or not.
struct VectorFile {
  std::string path;                   // "-" is standard input.
  std::optional<Format> format = {};  // Unset: see FormatOf().

  [[nodiscard]] Result<std::unique_ptr<VectorSource>> Open(
      const std::string& dataset = "train") const;
};

}  // namespace winnow::transfer
