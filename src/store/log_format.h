// The log is a series of numbered files. Each is a LogFileHeader and then records, and each record
// is a RecordHeader and then a batch (write_batch.h).
//
// Records have consecutive sequence numbers, though a file may start by repeating the last ones of
// the file before. Nothing follows a record that was cut short, and a file is never reopened.
//
// Each record says how much of the log was durable when it was written. That is how recovery tells
// a tail that the power cut off, which it drops, from damage, which it refuses. A record with no
// batch is a mark: it repeats the last sequence number, and only says that.
//
// Each byte of a record also has a position in the whole log, which a record that is repeated
// keeps. Within a file, positions are consecutive. A row may point at a body by its position: see
// body_files.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "io/checked_format.h"
#include "table/generation.h"

namespace winnow {

inline constexpr FileFormat kLogFormat{{'l', 'o', 'g', 's'}, 3};

struct LogFileHeader {
  FileHeader header;
  std::uint64_t checksum;

  [[nodiscard]] std::uint64_t Checksum() const {
    return Hash(std::as_bytes(std::span(&header, 1)));
  }
};

struct RecordHeader {
  static constexpr std::uint32_t kMagic = 0x9d7ac3e5;

  std::uint32_t magic;
  std::uint32_t checksum;  // Of the rest of this header, and of where it lies.
  Sequence sequence;
  Sequence synced;
  std::uint64_t position;    // Of this header.
  std::uint64_t body_bytes;  // Those of the batch that rows point at.
  std::uint64_t batch_bytes;
  std::uint64_t batch_hash;

  [[nodiscard]] std::uint32_t Checksum(std::uint64_t file_number, std::uint64_t offset) const {
    const Bytes rest = std::as_bytes(std::span(this, 1)).subspan(offsetof(RecordHeader, sequence));
    return static_cast<std::uint32_t>(Hash(rest, (file_number << 40) ^ offset));
  }
};

// A batch with room in front for its header, so that it is written in one call.
class LogRecord {
 public:
  LogRecord() { bytes_.Put(RecordHeader{}); }

  // Add the batch here, and then call Seal().
  ByteWriter& writer() { return bytes_; }
  void Seal() { hash_ = Hash(bytes_.bytes().subspan(sizeof(RecordHeader))); }
  // Empties it, and keeps its memory.
  void Reset() {
    bytes_.Clear();
    bytes_.Put(RecordHeader{});
    body_bytes = 0;
    body_offsets.clear();
  }

  [[nodiscard]] std::size_t size() const { return bytes_.bytes().size(); }
  // The whole record, for that place in that file.
  Bytes Stamp(Sequence sequence, Sequence synced, std::uint64_t file_number, std::uint64_t offset) {
    RecordHeader header{RecordHeader::kMagic,   0,    sequence, synced, position, body_bytes,
                        size() - sizeof header, hash_};
    header.checksum = header.Checksum(file_number, offset);
    std::memcpy(bytes_.bytes().data(), &header, sizeof header);
    return bytes_.bytes();
  }

  std::uint64_t position = 0;  // Once the log has taken it.
  std::uint64_t body_bytes = 0;
  std::vector<std::uint64_t> body_offsets;  // From the start of the header.

 private:
  ByteWriter bytes_;
  std::uint64_t hash_ = 0;
};

}  // namespace winnow
