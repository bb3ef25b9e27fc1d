// Bytes to requests, in HTTP/1.0 and 1.1.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/memory_budget.h"
#include "net/input_buffer.h"

namespace winnow::http {

// Of the request line and the header fields together, and of a chunk's header or the trailers.
inline constexpr std::size_t kHeadBytesMax = std::size_t{64} << 10;

struct Request {
  std::string method;
  std::string path;
  std::string query;  // What follows the ?, still encoded.
  std::string host;
  std::optional<std::string> origin;
  std::optional<std::string> authorization;
  bool is_version_10 = false;
  bool keeps_alive = false;
  std::string_view body;
};

class RequestReader {
 public:
  enum class Found : std::uint8_t {
    kNothing,
    kContinue,  // The client is waiting for "100 Continue".
    kRequest,
    kRefusal,  // It should be sent at once. The rest of the request is then dropped, until kEnd.
    kEnd,
  };

  struct Refusal {
    int status;
    std::string reason;
  };

  RequestReader(MemoryBudget memory, std::size_t body_bytes_max);
  ~RequestReader();

  // Uses up what it reads of `input`, and forgets the request that it last found.
  Found Next(InputBuffer& input);

  // Of a request whose body is still to come. Next() then finds kRefusal.
  void Refuse(Refusal refusal);

  // As much as has been read.
  [[nodiscard]] const Request& request() const;
  [[nodiscard]] bool has_head() const;
  [[nodiscard]] const Refusal& refusal() const;
  [[nodiscard]] std::size_t counted_bytes() const;  // By the memory budget.

 private:
  class Parser;

  const MemoryBudget memory_;
  const std::size_t body_bytes_max_;
  std::unique_ptr<Parser> parser_;  // Of one request.
};

// The decoded value of `name` in a=1&b=2.
std::optional<std::string> FormValue(std::string_view form, std::string_view name);
// With each %XX as its byte.
std::string PercentDecoded(std::string_view text);

}  // namespace winnow::http
