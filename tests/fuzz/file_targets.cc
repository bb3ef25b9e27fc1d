#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "access/users_file.h"
#include "base/descriptor.h"
#include "fuzz/framing.h"
#include "fuzz/targets.h"
#include "server/config_file.h"
#include "server/settings.h"
#include "store/log_format.h"
#include "transfer/import.h"

namespace winnow::fuzz {
namespace {

using Contents = std::vector<std::byte>;

template <class T>
T At(const Contents& file, std::size_t offset) {
  return LoadUnaligned<T>(&file.at(offset));
}

template <class T>
void PutAt(Contents& file, std::size_t offset, const T& value) {
  std::memcpy(&file.at(offset), &value, sizeof value);
}

FileFooter FooterOf(const Contents& file) {
  return At<FileFooter>(file, file.size() - sizeof(FileFooter));
}

// The sections of a file, or the batches of the log.
std::vector<Extent> PartsOf(const std::string& path, const Contents& file) {
  std::vector<Extent> parts;
  if (path.ends_with(".wal")) {
    for (std::size_t at = sizeof(LogFileHeader); at < file.size(); at += parts.back().size) {
      const auto header = At<RecordHeader>(file, at);
      parts.push_back({at += sizeof header, header.batch_bytes});
    }
  } else if (!file.empty()) {
    const std::size_t trailer = FooterOf(file).trailer_offset;
    for (std::size_t i = 0; i < At<std::uint64_t>(file, trailer); ++i)
      parts.push_back(At<Extent>(file, trailer + 8 + i * sizeof(Extent)));
  }
  return parts;
}

void ResealBatch(const std::string& path, Contents& file, Extent batch) {
  const std::size_t at = batch.offset - sizeof(RecordHeader);
  auto header = At<RecordHeader>(file, at);
  header.batch_hash = Hash(Bytes(file).subspan(batch.offset, batch.size));
  header.checksum = header.Checksum(std::stoul(path.substr(path.find('/') + 1)), at);
  PutAt(file, at, header);
}

// Gives it new checksums, and the manifest its new seal.
void Reseal(Contents& file, Contents& manifest) {
  const auto [trailer, old_seal] = FooterOf(file);
  const std::size_t end = file.size() - sizeof(FileFooter);
  const std::size_t pages = trailer / kPageBytes;
  for (std::size_t page = 0; page < pages; ++page) {
    PutAt(file, end - (pages - page) * 4,
          PageChecksum(Bytes(file).subspan(page * kPageBytes, kPageBytes)));
  }
  const std::uint64_t seal = Hash(Bytes(file).subspan(trailer, end - trailer));
  PutAt(file, end, FileFooter{trailer, seal});
  if (&file == &manifest) return;
  for (std::size_t at = 0; at + sizeof seal <= manifest.size(); ++at) {
    if (At<std::uint64_t>(manifest, at) == old_seal) PutAt(manifest, at, seal);
  }
  Reseal(manifest, manifest);
}

std::string Search(Sandbox& sandbox) {
  std::string bytes = MysqlLogin();
  for (const std::string_view table : {"t", "r"}) {
    for (const std::string_view rest :
         {"LIMIT 50", "WHERE id = 9", "WHERE n > 2 AND k = 'chaff' AND ANY(m) = 9 FACET k FACET m",
          "WHERE j.b.c > 3 ORDER BY x", "WHERE knn(v, 3, (9, 1, 1))",
          "WHERE knn(v, 3, (9, 1, 1), {fullscan=1})", "WHERE MATCH('\"and wheat\" | *ff')",
          "WHERE MATCH('wheat flail') OPTION ranker=okapi"}) {
      bytes += MysqlPacket(fmt::format("\x03SELECT * FROM {} {}", table, rest));
    }
  }
  bytes += MysqlPacket("\x03OPTIMIZE TABLE t OPTION sync=1");
  return sandbox.Talk(Protocol::kMysql, bytes) +
         sandbox.Talk(Protocol::kPostgres, PostgresQuery("SELECT * FROM a JOIN b USING (id)")) +
         sandbox.Talk(Protocol::kValkey, "FT.SEARCH i chaff\r\nJSON.GET j:1 $..b\r\nGET s\r\n");
}

std::string ReadVectors(const transfer::VectorFile& file) {
  const Result<std::unique_ptr<VectorSource>> source = file.Open();
  if (!source) return source.error().message;
  std::vector<float> values(4 * (*source)->dimension());
  for (std::size_t rows = 0;;) {
    const Result<std::size_t> read = (*source)->Read(values);
    if (!read) return read.error().message;
    if (*read == 0) return fmt::format("{} of {} dimensions", rows, (*source)->dimension());
    rows += *read;
  }
}

std::string ImportText(Sandbox& sandbox, const std::string& path, char kind) {
  transfer::ImportRequest request;
  request.table = kind == 'T' ? "t" : kind == 'A' ? "b" : "new";
  request.path = path;
  if (kind == 'w') request.text.encoding = "utf-16";
  if (kind == 'e') request.text.quoting = transfer::Quoting::kBackslash;
  const auto run = [&]() -> Result<std::string> {
    WINNOW_ASSIGN(auto input, transfer::InputStream::Open(path));
    WINNOW_ASSIGN(auto import, transfer::RowImport::Open(request, std::move(input), std::nullopt));
    ThreadPool pool(1);
    WINNOW_ASSIGN(const std::uint64_t rows, import.Run(sandbox.store(), pool, {}));
    return fmt::format("{} rows{}", rows, fmt::join(import.Report(), ""));
  };
  const Result<std::string> report = run();
  return report ? *report : report.error().message;
}

}  // namespace

// Five bytes make an edit: which file, which part of it, two for the place, and what to add to the
// byte there. Checksums would stop every edit short of the parsers, so they are made to fit.
std::string ReadStoredFiles(Sandbox& sandbox, std::string_view edits) {
  Sandbox::Files files = sandbox.files();
  Contents& manifest = files.at("db/MANIFEST");
  for (; edits.size() >= 5; edits.remove_prefix(5)) {
    const auto number = [&](std::size_t i) { return static_cast<std::uint8_t>(edits[i]); };
    auto& [path, file] = *std::next(files.begin(), number(0) % std::ssize(files));
    const std::vector<Extent> parts = PartsOf(path, file);
    const Extent part = parts.empty() ? Extent{} : parts[number(1) % parts.size()];
    if (part.size == 0) continue;
    const std::size_t at = part.offset + (number(2) + 256U * number(3)) % part.size;
    PutAt(file, at, static_cast<std::uint8_t>(At<std::uint8_t>(file, at) + number(4)));
    path.ends_with(".wal") ? ResealBatch(path, file, part) : Reseal(file, manifest);
  }
  if (const Result<void> opened = sandbox.Replace(files); !opened) return opened.error().message;
  const std::string replies = Search(sandbox);
  std::ignore = sandbox.Replace(files);
  const std::vector<std::string> faults = sandbox.Check();
  return replies + (faults.empty() ? "sound" : faults[0]);
}

// The first byte says what kind of file the rest is.
std::string ReadUsersFile(Sandbox& sandbox, std::string_view input) {
  if (input.empty()) return {};
  const std::string_view text = input.substr(1);
  const OwnedDescriptor file(::memfd_create("input", 0));
  if (::write(file.get(), text.data(), text.size()) != std::ssize(text)) throw std::bad_alloc();
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  const auto outcome = [](const auto& result) { return result ? "read" : result.error().message; };
  ServerFlags flags;
  switch (input[0]) {
    case 'f':
      return ReadVectors({path, transfer::Format::kFvecs});
    case 'b':
      return ReadVectors({path, transfer::Format::kBvecs});
    case 'c':
      flags.config = path;
      return outcome(ResolveSettings(flags));
    case 'u':
      return outcome(ParseUsers(text, "USERS"));
    case 'n':
      return ReadVectors({path, std::nullopt});
    default:
      return ImportText(sandbox, path, input[0]);
  }
}

}  // namespace winnow::fuzz
