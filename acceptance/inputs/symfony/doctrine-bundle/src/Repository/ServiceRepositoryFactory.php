<?php

namespace Doctrine\Bundle\DoctrineBundle\Repository;

use Doctrine\ORM\EntityManagerInterface;
use Doctrine\ORM\EntityRepository;
use Doctrine\ORM\Repository\RepositoryFactory;
use Doctrine\Persistence\ManagerRegistry;

final class ServiceRepositoryFactory implements RepositoryFactory
{
    public function __construct(private readonly ManagerRegistry $registry)
    {
    }

    public function getRepository(EntityManagerInterface $entityManager, string $entityName): EntityRepository
    {
        $metadata = $entityManager->getClassMetadata($entityName);
        $class = $metadata->customRepositoryClassName;

        return null === $class ? new EntityRepository($entityManager, $metadata) : new $class($this->registry);
    }
}
