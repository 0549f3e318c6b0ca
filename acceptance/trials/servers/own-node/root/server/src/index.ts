import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import crc from 'crc-32'
import { z } from 'zod'

const server = new McpServer({ name: 'shelf', version: '1.2.0' })
const tool = { description: 'Gives the CRC-32 of a text.', inputSchema: { text: z.string() } }
server.registerTool('checksum', tool, async ({ text }) => ({
  content: [{ type: 'text', text: (crc.str(text) >>> 0).toString(16).padStart(8, '0') }]
}))
await server.connect(new StdioServerTransport())
