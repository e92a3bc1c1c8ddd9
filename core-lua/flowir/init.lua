return { handle = require("flowir.protocol.handle") }
