#pragma once

#include <memory>
#include <string>

#include "io/page_cache.h"
#include "io/read_stream.h"

namespace winnow {

inline constexpr std::array kAccesses = {Access::kMapped, Access::kCached};

inline std::shared_ptr<PageCache> NewCache(const FileSystem& files,
                                           const MemoryBudget& budget = MemoryBudget(1 << 30),
                                           PageCache::Options options = {}) {
  return std::make_shared<PageCache>(budget, files.read_queues(), options);
}

inline Result<std::shared_ptr<const CheckedFile>> OpenShared(FileSystem& files,
                                                             const std::string& path,
                                                             FileFormat format,
                                                             std::size_t sections) {
  WINNOW_ASSIGN(CheckedFile file, CheckedFile::Open(files, path, format, sections, {}));
  return std::make_shared<const CheckedFile>(std::move(file));
}

// One stream for every part.
inline PartStreams Always(ReadStream& reads) {
  return [&reads](std::uint32_t /*part*/) -> ReadStream& { return reads; };
}

}  // namespace winnow
