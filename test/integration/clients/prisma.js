// Runs beside the client that Prisma generated from the manual's declaration.
import { PrismaPg } from '@prisma/adapter-pg';
import { PrismaClient } from './generated/index.js';

const prisma = new PrismaClient({ adapter: new PrismaPg({}) });
await prisma.order.create({ data: { id: 1n } });
console.log('fixtures', await prisma.order.count({ where: { id: 1n } }));

const order = await prisma.order.create({ data: { items: { create: [{}] } } });
console.log('single', await prisma.item.count({ where: { orderId: order.id } }));

const made = await prisma.item.createManyAndReturn({ data: Array(100).fill({ orderId: order.id }) });
console.log('bulk', await prisma.item.count({ where: { id: { in: made.map((item) => item.id) } } }));
await prisma.$disconnect();
