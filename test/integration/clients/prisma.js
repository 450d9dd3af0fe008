// Runs beside ids.js and the client that Prisma generated, both from the manual.
import { PrismaPg } from '@prisma/adapter-pg';
import { anHourAgo, check, pool } from './checks.js';
import { PrismaClient } from './generated/index.js';
import { createdAt, firstIdAt } from './ids.js';

const prisma = new PrismaClient({ adapter: new PrismaPg({}) });

await check({
  createdAt: (order) => createdAt(order.id),
  createFixtures: (ids) => prisma.order.createManyAndReturn({ data: ids.map((id) => ({ id })) }),
  createOrder: () => prisma.order.create({ data: {} }),
  createItems: (orderId, numbers) => prisma.item.createManyAndReturn({ data: numbers.map((n) => ({ orderId, n })) }),
  nestedItems: async (id) => (await prisma.order.findUnique({ where: { id }, include: { items: true }, relationLoadStrategy: 'join' })).items,
  deleteItems: (ids) => prisma.item.deleteMany({ where: { id: { in: ids } } }),
  recentOrders: () => prisma.order.findMany({ where: { id: { gte: firstIdAt(anHourAgo) } } }),
});
await prisma.$disconnect();
await pool.end();
