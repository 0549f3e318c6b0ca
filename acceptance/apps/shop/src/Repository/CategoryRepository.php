<?php

namespace App\Repository;

use App\Entity\Category;
use Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository;
use Doctrine\Persistence\ManagerRegistry;

/** @extends ServiceEntityRepository<Category> */
class CategoryRepository extends ServiceEntityRepository
{
    public function __construct(ManagerRegistry $registry)
    {
        parent::__construct($registry, Category::class);
    }

    /** @return list<array{name: string, total: int}> */
    public function countProducts(): array
    {
        return $this->createQueryBuilder('c')
            ->select('c.name, COUNT(p.id) AS total')
            ->leftJoin('c.products', 'p')
            ->groupBy('c.id')
            ->orderBy('c.name')
            ->getQuery()
            ->getArrayResult();
    }
}
