#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/descriptor.h"
#include "base/result.h"

namespace winnow {

// A socket's address holds only 107 bytes, so a longer path goes through a descriptor of its
// folder.
struct UnixAddress {
  static Result<UnixAddress> Of(const std::string& path);

  std::string path;  // Valid while `folder` is open.
  OwnedDescriptor folder;
};

// The client's end of a Unix socket. Its calls block.
class UnixClient {
 public:
  // ErrorCode::kNotFound if nothing listens there.
  static Result<UnixClient> Connect(const std::string& path);

  Result<void> Send(std::string_view bytes);
  // At least one byte.
  Result<std::size_t> Receive(std::span<char> into);

 private:
  explicit UnixClient(OwnedDescriptor socket) : socket_(std::move(socket)) {}

  OwnedDescriptor socket_;
};

}  // namespace winnow
