<?php

namespace App\Repository;

use App\Purchasing\Supplier;
use Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository;
use Doctrine\Persistence\ManagerRegistry;

/** @extends ServiceEntityRepository<Supplier> */
class SupplierRepository extends ServiceEntityRepository
{
    public function __construct(ManagerRegistry $registry)
    {
        parent::__construct($registry, Supplier::class);
    }

    /** @return Supplier[] */
    public function findFastestFirst(): array
    {
        return $this->getEntityManager()
            ->createQuery('SELECT s FROM '.Supplier::class.' s ORDER BY s.leadDays, s.name')
            ->getResult();
    }
}
